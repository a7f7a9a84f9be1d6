"""Applying `keep` to the targets that are not being checked: those of paused and removed jobs, and dropped rows."""

from contextlib import suppress

from monitor.fields import parse_duration
from monitor.secrets import expand
from monitor.store import Store
from monitor.store.jobs import StoredJob
from monitor.store.sweeping import sweep_leftovers, sweep_target

SWEEP_SECONDS = 3600


def sweep(store: Store, now: float) -> None:
    """Of several services on one store, one does it."""
    if not store.leases.claim("retention", now, SWEEP_SECONDS):
        return
    sweep_leftovers(store, now)
    for group in store.jobs.groups():
        for job in store.jobs.find(group.name):
            for target in store.targets.find(job.group, job.id):
                if job.removed or not job.active or target.checked_at < now - SWEEP_SECONDS:
                    sweep_target(store, target, _age(job), now)


def _age(job: StoredJob) -> float | None:
    """Read by itself, because the rest of a removed job may need a module that is gone. In doubt, all is kept."""
    unset: list[str] = []
    keep = expand(job.definition.get("keep"), lambda _, name: unset.append(name))
    if not unset and not str(keep).isdigit():  # a bare number is a count
        with suppress(ValueError):
            return parse_duration(keep.get("age") if isinstance(keep, dict) else keep)
    return None
