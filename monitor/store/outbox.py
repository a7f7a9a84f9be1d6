"""Deliveries: one for each event and channel, each with its own copy of the event until it is done."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from monitor.compression import decompress
from monitor.events import Event
from monitor.store import codec
from monitor.store.tables import Backend, Row, Where

PENDING, DONE, FAILED = "pending", "done", "failed"


@dataclass(frozen=True)
class Delivery:
    id: str
    event_id: str
    group: str
    job: str
    destination: str  # deliveries that share one are sent oldest first, by one process at a time
    channel: dict[str, Any]  # as the job file has it, before ${VAR} expansion
    base: str  # the folder that its relative paths start from
    at: float
    state: str = PENDING
    attempts: int = 0
    not_before: float = 0
    error: str = ""


class Outbox:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def destinations(self, groups: Collection[str]) -> list[str]:
        """Those with something pending."""
        where: Where = [("state", "=", PENDING), ("group", "in", list(groups))]
        return self._backend.distinct("deliveries", "destination", where)

    def pending(self, destination: str, limit: int) -> list[tuple[Delivery, Event]]:
        """Oldest first."""
        where: Where = [("destination", "=", destination), ("state", "=", PENDING)]
        rows = self._backend.find("deliveries", where, order=["at", "id"], limit=limit)
        return [(codec.load(Delivery, row["data"]), Event.from_bytes(decompress(row["event"]))) for row in rows]

    def waiting(self, groups: Collection[str]) -> list[Delivery]:
        """The pending ones, oldest first."""
        return self._find([("state", "=", PENDING), ("group", "in", list(groups))])

    def undelivered(self) -> list[Delivery]:
        """The pending and the failed ones, oldest first."""
        return self._find([("state", "in", [PENDING, FAILED])])

    def settle(self, delivery: Delivery) -> None:
        """Record an attempt. A delivery that is done stays done."""
        values: Row = {"state": delivery.state, "data": codec.dump(delivery)}
        if delivery.state == DONE:
            values["event"] = b""
        self._backend.update("deliveries", [("id", "=", delivery.id), ("state", "in", [PENDING, FAILED])], values)

    def _find(self, where: Where) -> list[Delivery]:
        rows = self._backend.find("deliveries", where, order=["at", "id"], columns=["data"])
        return [codec.load(Delivery, row["data"]) for row in rows]


def delivery_row(delivery: Delivery) -> Row:
    return {
        "id": delivery.id,
        "group": delivery.group,
        "destination": delivery.destination,
        "state": delivery.state,
        "at": delivery.at,
        "data": codec.dump(delivery),
    }
