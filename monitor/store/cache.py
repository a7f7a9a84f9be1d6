"""Values that can be fetched again, such as robots.txt."""

from typing import NamedTuple

from monitor.compression import compress, decompress
from monitor.store.tables import Backend, Put


class Cached(NamedTuple):
    data: bytes
    expires: float


class Cache:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def get(self, key: str) -> Cached | None:
        """Expired values too: an old copy may be better than none."""
        rows = self._backend.find("cache", [("id", "=", key)])
        return Cached(decompress(rows[0]["data"]), rows[0]["expires"]) if rows else None

    def put(self, key: str, value: Cached) -> None:
        self._backend.apply([Put("cache", {"id": key, "expires": value.expires, "data": compress(value.data)})])
