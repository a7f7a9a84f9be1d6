"""One run over job files: the store, the outbox and the report that its checks share."""

import logging
import sys
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import TextIO

from monitor.checks.check import Check
from monitor.checks.due import is_due
from monitor.checks.judging import Judge
from monitor.checks.report import Report, Result
from monitor.checks.syncing import sync_file
from monitor.config.loader import Loaded, load_jobs
from monitor.config.mistakes import Mistake
from monitor.config.row_watches import row_watches
from monitor.config.watch import Watch
from monitor.detect.verdict import Reason
from monitor.errors import StoreError
from monitor.notify.drainer import Drainer
from monitor.options import Options
from monitor.store import open_store
from monitor.store.threaded import StoreThread
from monitor.wording import counted, unknown

logger = logging.getLogger(__name__)

_TARGETS_A_READ = 500


@dataclass(frozen=True)
class Order:
    """What a run is asked to do."""

    jobs: str
    due: bool = False
    only: str = ""  # ids, with commas between
    target: str = ""  # only this row
    adopt: bool = False
    preview: bool = False  # check even inactive jobs, and deliver nothing
    terminal: TextIO = field(default_factory=lambda: sys.stdout)
    on_finish: Callable[[Check, Report], None] | None = None


class Run:
    def __init__(self, order: Order, options: Options) -> None:
        """Raises StoreError or UsageError."""
        self.order = order
        self.options = options
        self.closed = False
        loaded = load_jobs(order.jobs, with_channels=not order.preview)
        self.report = Report(mistakes=loaded.mistakes)
        self.store = open_store(options.store)
        self.thread = StoreThread(self.store)
        self.judge = Judge(self.store, self.thread)
        self._groups = self._sync(loaded)
        self._watches = self._choose(loaded)
        groups = () if order.preview else self._groups
        self.drainer = Drainer(self.store, self.thread, groups, order.terminal, options, self.report.undelivered.append)
        self.report.expected = len(self._watches)
        for mistake in self.report.mistakes:
            logger.error("%s", mistake)

    async def checks(self) -> AsyncIterator[Check]:
        await self.drainer.start()
        started = time.time()
        for at in range(0, len(self._watches), _TARGETS_A_READ):
            watches = self._watches[at : at + _TARGETS_A_READ]
            targets = await self.thread.call(self.store.targets.get, [watch.key for watch in watches])
            for watch in watches:
                target = targets.get(watch.key) or watch.new_target()
                if self.order.due and not is_due(watch, target, started):
                    self.report.expected -= 1
                else:
                    yield Check(watch, target, started)

    def finish(self, check: Check) -> Result:
        watch, verdict = check.watch, check.verdict
        assert verdict is not None
        detail = check.summary or verdict.detail
        result = Result(
            watch.group, watch.id, watch.url, verdict.reason, detail, check.all_warnings(), watch.target or None
        )
        if watch.page:
            return result
        self.report.results.append(result)
        _log(result)
        if self.order.on_finish:
            self.order.on_finish(check, self.report)
        return result

    def break_down(self, problem: str) -> None:
        if problem not in self.report.breakdowns:
            self.report.breakdowns.append(problem)
            logger.error("%s", problem)

    async def close(self) -> None:
        closing = time.time()  # a digest that falls due after this is the next run's
        try:
            await self.drainer.finish(self.options.drain_seconds)
            pending = await self.thread.call(self.store.outbox.waiting, self._groups)
            self.report.held = sum(each.is_held(closing) for each in pending)
            self.report.undelivered += (each for each in pending if not each.is_held(closing))
        except StoreError as error:
            self.break_down(str(error))
        finally:
            self.thread.close()
            self.store.close()
        self.report.delivered = self.drainer.delivered
        if (unfinished := self.report.expected - len(self.report.results)) and not self.report.breakdowns:
            self.break_down(f"the run ended with {counted(unfinished, 'check')} not done")
        self.closed = True
        logger.info("Done: %s", self.report.summary())

    def _sync(self, loaded: Loaded) -> set[str]:
        groups = set()
        for file in loaded.files:
            if file.group is None:
                continue
            if refusal := sync_file(self.store, file, adopt=self.order.adopt):
                self.report.mistakes.append(refusal)
            else:
                groups.add(file.group)
        return groups

    def _choose(self, loaded: Loaded) -> list[Watch]:
        watches = [watch for watch in loaded.watches if watch.group in self._groups]
        if only := self.order.only.strip():
            listed = {name for file in loaded.files for name in file.listed}
            wanted = {only} if only in listed else {name.strip() for name in only.split(",") if name.strip()}
            strangers = sorted(wanted - listed) if self._groups else []
            self.report.mistakes += (
                Mistake(self.order.jobs, None, "", unknown("job", each, listed)) for each in strangers
            )
            watches = [watch for watch in watches if watch.id in wanted]
        active = [row for each in watches if each.job.active or self.order.preview for row in row_watches(each)]
        if self.order.target:
            active = [watch for watch in active if watch.target == self.order.target]
        return sorted(active, key=lambda watch: -watch.job.priority)


def _log(result: Result) -> None:
    level = logging.INFO if result.outcome is Reason.CHANGED else logging.DEBUG
    level = logging.WARNING if result.outcome.is_failure else level
    logger.log(level, "%s: %s%s", result.name, result.outcome, f": {result.detail}" if result.detail else "")
    for warning in result.warnings:
        logger.warning("%s: %s", result.name, warning)
