"""Job definitions, as their files last gave them, and the file that each group belongs to."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

from monitor.hashing import fingerprint
from monitor.store import codec
from monitor.store.tables import Backend, Put, Row, Update, Where, Write


@dataclass(frozen=True)
class Group:
    name: str
    origins: tuple[str, ...]  # the file and its accepted copies, the latest last
    revision: str = field(default_factory=lambda: uuid4().hex)  # another with each save, for nodes to notice


@dataclass(frozen=True)
class StoredJob:
    group: str
    id: str
    revision: str
    definition: dict[str, Any]  # with defaults and named channels filled in, but not ${VAR}
    origin: str
    base: str
    allow_networks: tuple[str, ...] = ()
    active: bool = True
    rows: dict[str, dict[str, str]] = field(default_factory=dict)  # of `for_each` by name, so no node needs its CSV
    removed: bool = False


@dataclass(frozen=True)
class JobStamp:
    revision: str
    url: str


class Jobs:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def group(self, name: str) -> Group | None:
        rows = self._backend.find("groups", [("id", "=", name)])
        return codec.load(Group, rows[0]["data"]) if rows else None

    def groups(self) -> list[Group]:
        return [codec.load(Group, row["data"]) for row in self._backend.find("groups")]

    def stamps(self, group: str) -> dict[str, JobStamp]:
        """Enough of each current job to tell whether a file has changed it."""
        where: Where = [("group", "=", group), ("removed", "=", 0)]
        rows = self._backend.find("jobs", where, columns=["job", "revision", "url"])
        return {row["job"]: JobStamp(row["revision"], row["url"]) for row in rows}

    def find(self, group: str | None = None) -> list[StoredJob]:
        """Removed jobs too: they keep their history."""
        where: Where = [("group", "=", group)] if group else []
        return [_from_row(row) for row in self._backend.find("jobs", where, order=["group", "job"])]

    def save(self, group: Group, changed: Iterable[StoredJob], removed: Iterable[str]) -> None:
        writes: list[Write] = [Put("jobs", _to_row(job)) for job in changed]
        writes += (Update("jobs", [("id", "=", fingerprint(group.name, job))], {"removed": 1}) for job in removed)
        # The group goes last, so that a node which sees its revision also sees its jobs.
        self._backend.apply([*writes, Put("groups", {"id": group.name, "data": codec.dump(group)})])


def _to_row(job: StoredJob) -> Row:
    return {
        "id": fingerprint(job.group, job.id),
        "group": job.group,
        "job": job.id,
        "revision": job.revision,
        "url": job.definition["url"],
        "removed": 0,
        "data": codec.dump(job),
    }


def _from_row(row: Row) -> StoredJob:
    return replace(codec.load(StoredJob, row["data"]), removed=bool(row["removed"]))
