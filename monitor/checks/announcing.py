"""The events that a check gives rise to."""

from dataclasses import replace
from uuid import uuid4

from monitor.checks.check import Check
from monitor.detect.presentation import summarize, unified_diff
from monitor.detect.verdict import Reason, Verdict
from monitor.events import Event, Kind, timestamp
from monitor.wording import counted

# For each of added, removed and diff. It keeps an event within what MongoDB and most receivers take.
MAX_EVENT_CHARACTERS = 1_500_000


def events_for(check: Check, verdict: Verdict, at: float) -> list[Event]:
    target = check.target
    if verdict.reason.is_failure:
        is_due = verdict.reason is Reason.REFUSED or target.failures + 1 >= check.watch.job.alerts.failures
        return [_failed(check, verdict, at)] if is_due and not target.failure_reported else []
    events = []
    if target.failure_reported:
        events.append(_event(check, "recovered", at, f"working again after {counted(target.failures, 'failed check')}"))
    if verdict.reason is Reason.CHANGED:
        events.append(_changed(check, verdict, at))
    return events


def _failed(check: Check, verdict: Verdict, at: float) -> Event:
    failures = check.target.failures + 1
    streak = f" ({failures} checks in a row)" if failures > 1 else ""
    return replace(_event(check, "failed", at, verdict.detail + streak), error=verdict.detail)


def _changed(check: Check, verdict: Verdict, at: float) -> Event:
    delta = verdict.delta
    assert delta is not None
    whole = (delta.added, delta.removed, unified_diff(delta))
    added, removed, diff = kept = (_capped(whole[0]), _capped(whole[1]), whole[2][:MAX_EVENT_CHARACTERS])
    event = _event(check, "changed", at, summarize(delta))
    return replace(event, added=added, removed=removed, diff=diff, truncated=kept != whole or None)


def _event(check: Check, kind: Kind, at: float, summary: str) -> Event:
    watch = check.watch
    return Event(
        id=uuid4().hex,
        kind=kind,
        group=watch.group,
        job=watch.id,
        name=watch.name,
        url=watch.url,
        tags=list(watch.job.tags),
        at=timestamp(at),
        summary=summary,
        warnings=list(check.all_warnings()) or None,
    )


def _capped(lines: list[str]) -> list[str]:
    return "\n".join(lines)[:MAX_EVENT_CHARACTERS].split("\n") if lines else []
