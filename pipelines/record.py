"""Verdict to commit."""

import time

from monitor.checks.check import Check
from monitor.checks.planning import agrees_with, plan_commit
from monitor.detect.verdict import Reason, Verdict
from monitor.errors import CheckError
from monitor.store.commit import Commit
from pipelines.stage import Stage

_MAX_RACES_LOST = 5


class RecordPipeline(Stage):
    async def advance(self, check: Check) -> None:
        commit = plan_commit(check, time.time())
        if await self.run.thread.commit(commit):
            check.commit = commit
        else:
            await self._after_losing(check, commit)

    async def _after_losing(self, check: Check, commit: Commit) -> None:
        """Another run has stored a check of this page since ours began, and either reply may be the newer."""
        self.count("races_lost")
        key = check.target.key
        winner = (await self.run.thread.call(self.run.store.targets.get, [key]))[key]
        if agrees_with(commit, winner):
            if not commit.check.outcome.is_failure:
                check.verdict = Verdict(Reason.SAME, "another run has just stored this version")
        elif check.races_lost < _MAX_RACES_LOST:
            self.start_over(Check(check.watch, winner, check.started, check.races_lost + 1))
        else:
            raise CheckError("other runs kept storing newer checks of this page first")
