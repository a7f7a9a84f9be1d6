"""Comparing a check's content with the stored references."""

from contextlib import suppress

from monitor.checks.check import Check
from monitor.checks.cleaning import aside_if_heavy, clean_reply
from monitor.detect.comparison import Past, compare
from monitor.detect.verdict import Reason, Verdict
from monitor.errors import ExtractError
from monitor.extract.content import Content, Reply
from monitor.store import Store
from monitor.store.state import Reference
from monitor.store.threaded import StoreThread


class Judge:
    def __init__(self, store: Store, thread: StoreThread) -> None:
        self._store = store
        self._call = thread.call

    async def verdict(self, check: Check) -> Verdict:
        assert check.cleaned is not None
        new = check.cleaned.content
        if check.seen is None:
            return Verdict(Reason.BASELINE)
        if check.reusable and check.reusable.content_digest == new.digest:
            return Verdict(Reason.SAME)
        past = await self._past(check, check.seen)
        if past is None:
            # Nearly always another run has advanced the target, and then this verdict will lose its commit.
            return Verdict(Reason.BASELINE, "the stored version to compare with is gone")
        size = len(new.text) + len(past.seen.text)
        return await aside_if_heavy(size, lambda: compare(check.watch.job.diff, past, new))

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
