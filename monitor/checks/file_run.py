"""A one-shot run over job files."""

import logging
import sys
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from monitor.checks.check import Check
from monitor.checks.due import is_due
from monitor.checks.report import Report, Result
from monitor.checks.run import Run
from monitor.checks.syncing import sync_file
from monitor.config.loader import Loaded, load_jobs
from monitor.config.mistakes import Mistake
from monitor.config.row_watches import row_watches
from monitor.config.watch import Watch
from monitor.options import Options
from monitor.store.outbox import Delivery
from monitor.wording import counted, unknown

if TYPE_CHECKING:
    from monitor.cluster.redis_queue import RedisQueue

logger = logging.getLogger(__name__)

_TARGETS_A_READ = 500


@dataclass(frozen=True)
class Order:
    """What a one-shot run is asked to do."""

    jobs: str
    due: bool = False
    only: str = ""  # ids, with commas between
    target: str = ""  # only this row
    adopt: bool = False
    preview: bool = False  # check even inactive jobs, and deliver nothing
    terminal: TextIO = field(default_factory=lambda: sys.stdout)
    on_finish: Callable[[Check, Report], None] | None = None


class FileRun(Run):
    def __init__(self, order: Order, options: Options) -> None:
        self.order = order
        self.delivers = not order.preview
        self.bases: dict[str, Path] = {}  # the folder of each group that it runs
        loaded = load_jobs(order.jobs, with_channels=self.delivers)
        super().__init__(options, self.bases.keys() if self.delivers else (), order.terminal)
        self.report.mistakes = loaded.mistakes
        self._sync(loaded)
        self.watches = self._choose(loaded)
        self.report.expected = len(self.watches)
        self._is_report_settled = False
        for mistake in self.report.mistakes:
            logger.error("%s", mistake)

    async def checks(self, shared: "RedisQueue | None") -> AsyncIterator[Check]:
        await self.drainer.start()
        started = time.time()
        for at in range(0, len(self.watches), _TARGETS_A_READ):
            watches = self.watches[at : at + _TARGETS_A_READ]
            targets = await self.thread.call(self.store.targets.get, [watch.key for watch in watches])
            for watch in watches:
                target = targets.get(watch.key) or watch.new_target()
                if self.order.due and not is_due(watch, target, started):
                    self.report.expected -= 1
                else:
                    yield Check(watch, target, started)

    def finish(self, check: Check) -> Result:
        result = super().finish(check)
        if not (check.watch.page or self._is_report_settled):
            self.report.results.append(result)
            if self.order.on_finish:
                self.order.on_finish(check, self.report)
        return result

    def settle_report(self, results: list[Result]) -> None:
        self.report.results, self.report.expected, self._is_report_settled = results, len(results), True

    async def close(self) -> None:
        await super().close()
        if (unfinished := self.report.expected - len(self.report.results)) > 0 and not self.report.breakdowns:
            self.break_down(f"the run ended with {counted(unfinished, 'check')} not done")
        logger.info("Done: %s", self.report.summary())

    async def _take_stock(self, closing: float) -> None:
        pending = await self.thread.call(self.store.outbox.waiting, list(self.bases))
        self.report.held = sum(each.is_held(closing) for each in pending)
        self.report.undelivered += (each for each in pending if not each.is_held(closing))

    def _undeliverable(self, delivery: Delivery) -> None:
        self.report.undelivered.append(delivery)

    def _sync(self, loaded: Loaded) -> None:
        for file in loaded.files:
            if file.group is None or file.origin is None:
                continue
            if refusal := sync_file(self.store, file, adopt=self.order.adopt):
                self.report.mistakes.append(refusal)
            else:
                self.bases[file.group] = file.origin.base

    def _choose(self, loaded: Loaded) -> list[Watch]:
        watches = [watch for watch in loaded.watches if watch.group in self.bases]
        if only := self.order.only.strip():
            listed = {name for file in loaded.files for name in file.listed}
            wanted = {only} if only in listed else {name.strip() for name in only.split(",") if name.strip()}
            for stranger in sorted(wanted - listed) if self.bases else ():
                self.report.mistakes.append(Mistake(self.order.jobs, None, "", unknown("job", stranger, listed)))
            watches = [watch for watch in watches if watch.id in wanted]
        active = [row for each in watches if each.job.active or self.order.preview for row in row_watches(each)]
        chosen = (watch for watch in active if self.order.target in ("", watch.target))
        return sorted(chosen, key=lambda watch: -watch.job.priority)
