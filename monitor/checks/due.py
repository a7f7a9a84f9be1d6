"""When a target is to be checked next."""

import random

from monitor.checks.check import Check
from monitor.config.watch import Watch
from monitor.store.state import NEVER_DUE, Target

_FIRST_RETRY_SECONDS = 120
_LONGEST_RETRY_SECONDS = 3600
_LONGEST_SLACK_SECONDS = 30
_LONGEST_JITTER_SECONDS = 10


def next_due(check: Check, *, failed: bool) -> float:
    if check.target.is_page:
        return NEVER_DUE  # its site's crawl comes for it
    job = check.watch.job
    due = job.schedule.next_after(check.started, job.timezone)
    if check.shortest_interval is not None:
        due = max(due, check.started + check.shortest_interval * bool(job.schedule.interval))
        due += _jitter(due - check.started)
    if failed:  # a daily job must not be blind for days
        pause = min(_FIRST_RETRY_SECONDS * 2 ** min(check.target.failures, 10), _LONGEST_RETRY_SECONDS)
        due = min(due, check.started + pause)
    return max(due, check.started + check.retry_after)


def _jitter(seconds: float) -> float:
    """Checks that began together drift apart. It is never early: a cron time is a time not before."""
    return random.uniform(0, min(seconds / 20, _LONGEST_JITTER_SECONDS))


def is_due(watch: Watch, target: Target, now: float) -> bool:
    """An edited job is due at once. The slack keeps a 5m job from just missing a timer that fires every 5 minutes."""
    slack = min(watch.job.schedule.interval / 10, _LONGEST_SLACK_SECONDS)
    return target.revision != watch.revision or target.due <= now + slack
