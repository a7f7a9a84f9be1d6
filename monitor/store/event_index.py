"""Finding events by their terms, a page at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from monitor.compression import decompress
from monitor.events import Event
from monitor.store.tables import TERMS, Backend, Where


class StoredEvent(NamedTuple):
    seq: int
    event: Event
    version: int  # of its target, when it happened


class EventIndex:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def newest(self) -> int:
        return next(iter(self.search((), 1)), 0)

    def first_since(self, at: float) -> int | None:
        rows = self._backend.find("events", [("at", ">=", at)], order=["at"], limit=1, columns=["seq"])
        return rows[0]["seq"] if rows else None

    def search(
        self, terms: Sequence[str], limit: int, *, after: int = 0, before: int = 0, oldest_first: bool = False
    ) -> list[int]:
        """The sequence numbers of events that have all of `terms`."""
        tests: Where = [("seq", ">", after), ("seq", "<", before), (TERMS, "has", list(terms))]
        where = [test for test in tests if test[2]]
        order = ["seq" if oldest_first else "-seq"]
        return [row["seq"] for row in self._backend.find("events", where, order=order, limit=limit, columns=["seq"])]

    def load(self, numbers: Sequence[int]) -> list[StoredEvent]:
        """In the order given, without those that were pruned."""
        found = {each.seq: each for each in self._find([("seq", "in", numbers)])}
        return [found[number] for number in numbers if number in found]

    def get(self, event_id: str) -> StoredEvent | None:
        return next(iter(self._find([("id", "=", event_id)])), None)

    def numbers(self, event_ids: Sequence[str]) -> list[int]:
        return [row["seq"] for row in self._backend.find("events", [("id", "in", event_ids)], columns=["seq"])]

    def _find(self, where: Where) -> list[StoredEvent]:
        rows = self._backend.find("events", where, columns=["seq", "page_version", "data"])
        return [StoredEvent(row["seq"], Event.from_bytes(decompress(row["data"])), row["page_version"]) for row in rows]
