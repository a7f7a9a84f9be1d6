"""Comparing a check's content with the stored references."""

from contextlib import suppress

from monitor.checks.check import Check
from monitor.checks.cleaning import aside_if_heavy, clean_reply
from monitor.checks.screening import screen
from monitor.config.job import Job
from monitor.detect.comparison import Past, compare
from monitor.detect.verdict import Reason, Verdict
from monitor.errors import ExtractError
from monitor.extract.content import Content, Reply
from monitor.store import Store
from monitor.store.state import Reference
from monitor.store.threaded import StoreThread


def judge(job: Job, reply: Reply, new: Content, past: Past | None) -> Verdict:
    """The verdict on `new`, which was cleaned from `reply`. Live checks and replays both end here."""
    if past is None:
        return screen(job, reply, new, None) or Verdict(Reason.BASELINE)
    return screen(job, reply, new, past.seen) or compare(job.diff, past, new)


class Judge:
    def __init__(self, store: Store, thread: StoreThread) -> None:
        self._store = store
        self._call = thread.call

    async def verdict(self, check: Check) -> Verdict:
        assert check.cleaned is not None
        assert check.reply is not None
        job, reply, new = check.watch.job, check.reply, check.cleaned.content
        if check.reusable and check.reusable.content_digest == new.digest:
            return Verdict(Reason.SAME)
        past = await self._past(check, check.seen) if check.seen else None
        size = len(reply.body) if job.steps else 0
        size += len(new.text) + (len(past.seen.text) if past else 0)
        verdict = await aside_if_heavy(size, lambda: judge(job, reply, new, past))
        if check.seen and verdict.reason is Reason.BASELINE:
            # Nearly always another run has advanced the target, and then this verdict will lose its commit.
            return Verdict(Reason.BASELINE, "the stored version to compare with is gone")
        return verdict

    async def _past(self, check: Check, seen: Reference) -> Past | None:
        reported = check.target.reported
        content = reported_content = await self._content(check, seen)
        if reported and reported != seen and any(strategy.cumulative for strategy in check.watch.job.diff):
            reported_content = await self._content(check, reported)
        return Past(content, reported_content, check.target.memory) if content and reported_content else None

    async def _content(self, check: Check, reference: Reference) -> Content | None:
        """By the job's present rules, so that an edit of them is no change. Failing that, as it was stored."""
        if reference.rules != check.watch.rules and (raw := await self._blob(check, reference.reply_blob)):
            with suppress(ExtractError):
                return (await aside_if_heavy(len(raw), lambda: clean_reply(check.watch, Reply.from_bytes(raw)))).content
        stored = await self._blob(check, reference.content_blob)
        return Content.from_bytes(stored) if stored else None

    async def _blob(self, check: Check, blob: str) -> bytes | None:
        return await self._call(self._store.targets.blob, check.target, blob)
