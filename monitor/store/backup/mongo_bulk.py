"""MongoDB by the collection, rather than by the row."""

from collections.abc import Iterable, Iterator, Sequence
from uuid import uuid4

from monitor.errors import StoreError
from monitor.store.mongo import MongoBackend
from monitor.store.mongo_writes import to_document, to_filter, to_row
from monitor.store.schema import steps_to, tables_at
from monitor.store.tables import Row, Table, Where

_INCOMING = "restoring."
_BATCH_ROWS, _BATCH_BYTES = 5000, 8_000_000
_FORMAT = {"_id": "format"}


class BulkMongo(MongoBackend):
    def scan(self, table: Table, where: Where = ()) -> Iterator[Row]:
        """Not for "targets", whose journals only `find` rolls forward."""
        with self._guarded():
            yield from map(to_row, self._db[table.name].find(to_filter(where)))

    def is_half_restored(self) -> bool:
        with self._guarded():
            return bool(self._format().get("restoring"))

    def bar(self) -> None:
        """From now until `switch` has finished, the store refuses to be opened."""
        with self._guarded():
            self._db.pagewarden.update_one(_FORMAT, {"$set": {"restoring": True}}, upsert=True)

    def begin_loading(self) -> str:
        """The prefix for the incoming collections, which stand beside the store's own until `switch`."""
        self.discard(_INCOMING)
        return f"{_INCOMING}{uuid4().hex[:8]}."

    def load(self, prefix: str, table: Table, rows: Iterable[Row]) -> None:
        with self._guarded():
            collection = self._db.create_collection(prefix + table.name)
            for batch in _batches(rows):
                collection.insert_many(map(to_document, batch))

    def switch(self, prefix: str, store_format: int, counts: dict[str, int]) -> None:
        """The renames are many steps, so the store is barred meanwhile."""
        with self._guarded():
            if any(self._db[prefix + name].count_documents({}) != count for name, count in counts.items()):
                raise StoreError("another restore into this store has started, so this one gives way")
            self.bar()
            for table in tables_at(store_format):
                self._db[prefix + table.name].rename(table.name, dropTarget=True)
            self.discard("journals.")
            for version, tables in enumerate(steps_to(store_format), start=1):
                self.upgrade(version, tables)
            self._db.pagewarden.update_one(_FORMAT, {"$unset": {"restoring": ""}})

    def discard(self, prefix: str) -> None:
        with self._guarded():
            for name in self._db.list_collection_names():
                if name.startswith(prefix):
                    self._db.drop_collection(name)


def _batches(rows: Iterable[Row]) -> Iterator[Sequence[Row]]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += sum(len(value) for value in row.values() if isinstance(value, str | bytes))
        if len(batch) == _BATCH_ROWS or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
