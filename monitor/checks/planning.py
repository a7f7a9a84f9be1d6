"""From a finished check to the commit that records it. Nothing here reads or writes."""

from dataclasses import replace
from itertools import count
from uuid import uuid4

from monitor.checks.activity import after_check
from monitor.checks.announcing import events_for
from monitor.checks.check import Check
from monitor.checks.due import next_due
from monitor.detect.verdict import Reason, Verdict
from monitor.events import Event
from monitor.store.commit import Commit, NewEvent, NewVersion, Retention
from monitor.store.entries import StoredEntry, entry_writes, point_writes
from monitor.store.state import CheckRecord, KeptReply, Reference, Target

KEPT_REPLIES = 5
_TICK = 0.001


def plan_commit(check: Check, now: float, console_url: str | None = None) -> Commit:
    verdict, watch = check.verdict, check.watch
    assert verdict is not None
    # Deliveries go out in order of time, which must not run backwards for a target even if a clock does.
    at = max(now, check.target.checked_at + 10 * _TICK)
    events = events_for(check, verdict, at)
    if console_url:
        events = [replace(event, diff_url=f"{console_url}/events/{event.id}") for event in events]
    blobs: dict[str, bytes] = {}
    target = _after_failure(check, events) if verdict.reason.is_failure else _after_success(check, verdict, at, blobs)
    version = _new_version(check, verdict)
    target = replace(
        target,
        version=target.version + 1,
        revision=watch.revision,
        outcome=verdict.reason,
        detail=verdict.detail,
        checked_at=at,
        round=max(target.round, check.round),
        due=next_due(check, failed=verdict.reason.is_failure),
        activity=after_check(target.activity, verdict.reason, events, at, watch.job.timezone),
        versions=target.versions + bool(version),
        events=target.events + len(events),
    )
    status = check.reply.status if check.reply else None
    record = CheckRecord(at, verdict.reason, verdict.detail, status, check.all_warnings(), verdict.held_back)
    new_events = [
        NewEvent(event, watch.audience.deliveries(event, at + position * _TICK))
        for position, event in enumerate(events)
    ]
    retention = Retention(watch.job.keep.count, watch.job.keep.age)
    return _with_entries(Commit(target, record, blobs, version, new_events, retention), check)


def agrees_with(commit: Commit, winner: Target) -> bool:
    """Whether a commit that lost its race would have told the store nothing new."""
    mine = commit.target
    if mine.failures or winner.failures:
        return bool(mine.failures and winner.failures)
    return bool(mine.seen and winner.seen and mine.seen.content_digest == winner.seen.content_digest)


def _with_entries(commit: Commit, check: Check) -> Commit:
    if check.changes is None or check.recall is None:
        return commit
    stored, numbers = check.recall.stored, count(commit.target.keys + 1)
    # Lists come newest first, and the lowest numbers are forgotten first.
    entries = {
        key: StoredEntry(remembered, check.watch.rules, stored[key].number if key in stored else next(numbers))
        for key, remembered in reversed(check.changes.remember.items())
    }
    target = replace(commit.target, keys=next(numbers) - 1)
    effects = [*entry_writes(target, entries), *point_writes(target, check.changes.points, commit.retention.age)]
    return replace(commit, target=target, effects=effects)


def _after_failure(check: Check, events: list[Event]) -> Target:
    """The references and validators stay: an error never becomes the baseline."""
    target = check.target
    return replace(target, failures=target.failures + 1, failure_reported=target.failure_reported or bool(events))


def _after_success(check: Check, verdict: Verdict, at: float, blobs: dict[str, bytes]) -> Target:
    target = replace(check.target, failures=0, failure_reported=False, request=check.watch.request)
    if verdict.reason is Reason.BASELINE:
        target = replace(target, replies=(), memory={})
    if verdict.memory is not None:
        target = replace(target, memory=verdict.memory)
    if check.reply is not None:
        target = replace(target, validators=check.validators)
    if check.cleaned is None:
        return target
    seen = _reference(check, blobs, reuse=verdict.reason is not Reason.BASELINE)
    if seen.reply_blob in blobs:
        target = replace(target, replies=(*target.replies, KeptReply(seen.reply_blob, at))[-KEPT_REPLIES:])
    return replace(
        target,
        seen=seen,
        reported=seen if verdict.reason in (Reason.BASELINE, Reason.CHANGED) else target.reported,
        changed_at=at if verdict.reason is Reason.CHANGED else target.changed_at,
    )


def _reference(check: Check, blobs: dict[str, bytes], *, reuse: bool) -> Reference:
    """Adds to `blobs` whatever isn't stored already."""
    reply, cleaned, last = check.reply, check.cleaned, check.seen if reuse else None
    assert reply is not None
    assert cleaned is not None

    def new_blob(data: bytes) -> str:
        blobs[name := uuid4().hex] = data
        return name

    content = cleaned.content
    reply_blob = last.reply_blob if last and last.reply_digest == reply.digest else new_blob(reply.to_bytes())
    content_blob = last.content_blob if last and last.content_digest == content.digest else new_blob(content.to_bytes())
    return Reference(reply_blob, reply.digest, content_blob, content.digest, check.watch.rules, cleaned.warnings)


def _new_version(check: Check, verdict: Verdict) -> NewVersion | None:
    if check.cleaned is None or verdict.reason not in (Reason.BASELINE, Reason.CHANGED):
        return None
    return NewVersion(check.summary or "baseline", check.cleaned.content.to_bytes())
