"""Copying job files into the store."""

from collections.abc import Mapping

from monitor.config.job_file import JobFile
from monitor.config.mistakes import Mistake
from monitor.config.row_watches import row_watches
from monitor.config.watch import Watch
from monitor.store import Store
from monitor.store.jobs import Group, JobStamp, StoredJob

_KEPT_ORIGINS = 8


def sync_file(store: Store, file: JobFile, *, adopt: bool = False, remove: bool = True) -> Mistake | None:
    """A job with a mistake keeps its stored definition. Returns the refusal if the group is another file's."""
    assert file.group is not None
    assert file.origin is not None
    group, stamps, here = store.jobs.group(file.group), store.jobs.stamps(file.group), file.origin.file
    origins = group.origins if group else ()
    if here not in origins and not (adopt or _is_copy(file, stamps)):
        return Mistake(file.path, None, "group", _refusal(file.group, origins[-1]))
    moved = origins[-1:] != (here,)
    changed = [each for each in file.watches if moved or _differs(each.for_a_while(), stamps)]
    removed = stamps.keys() - file.listed.keys() if remove else set()
    if moved or changed or removed:
        kept = () if adopt else tuple(origin for origin in origins if origin != here)
        jobs = (_stored(each.for_a_while()) for each in changed)
        store.jobs.save(Group(file.group, (*kept, here)[-_KEPT_ORIGINS:]), jobs, removed)
    return None


def retire_group(store: Store, group: Group) -> int:
    """Its file is gone. The jobs stop and keep their history; returns how many."""
    if jobs := store.jobs.stamps(group.name):
        store.jobs.save(Group(group.name, group.origins), (), jobs)
    return len(jobs)


def _differs(watch: Watch, stamps: Mapping[str, JobStamp]) -> bool:
    return watch.id not in stamps or stamps[watch.id].revision != watch.revision


def _is_copy(file: JobFile, stamps: Mapping[str, JobStamp]) -> bool:
    """A copy, even an edited one, still lists at least half of the group's jobs with the same URLs."""
    return 2 * sum(file.listed.get(job) == stamp.url for job, stamp in stamps.items()) >= len(stamps)


def _refusal(group: str, owner: str) -> str:
    return (
        f"the group {group!r} belongs to {owner}, which has other jobs. Give this file a `group:` of its own; or, if "
        "it replaces that file, run it once with `pagewarden run --adopt` (or `-a adopt=1`)"
    )


def _stored(watch: Watch) -> StoredJob:
    origin = watch.origin
    return StoredJob(
        watch.group,
        watch.id,
        watch.revision,
        watch.definition,
        origin.file,
        str(origin.base),
        origin.allow_networks,
        watch.job.active,
        {each.target: dict(each.row) for each in row_watches(watch) if each.row},
    )
