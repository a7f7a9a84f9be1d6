"""A MongoDB store as a whole."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from pymongo.errors import DocumentTooLarge

from monitor.errors import AwayError, StoreError
from monitor.store.backup.live_copy import LiveCopy
from monitor.store.backup.mongo_bulk import BulkMongo
from monitor.store.backup.scratch import Scratch
from monitor.store.backup.vacancy import absent, holds_data, occupied
from monitor.store.mongo import public_address
from monitor.store.nodes import Nodes
from monitor.store.schema import newest_format, tables_at
from monitor.store.tables import Table


class MongoPlace:
    def __init__(self, url: str) -> None:
        self._url = url
        self.name = public_address(url)

    def existing(self) -> BulkMongo | None:
        store = BulkMongo(self._url)
        is_there = False
        try:
            is_there = bool(store.format_version())
        finally:
            if not is_there:
                store.close()
        return store if is_there else None

    @contextmanager
    def snapshot(self) -> Iterator[Scratch]:
        if (store := self.existing()) is None:
            raise absent(self.name)
        with closing(store), closing(Scratch(store_format := store.format_version())) as scratch:
            LiveCopy(store, scratch).run()
            if store.format_version() != store_format:
                raise StoreError("the store was upgraded while it was being backed up; back it up again")
            yield scratch

    def check_vacant(self, *, replace: bool) -> None:
        with closing(BulkMongo(self._url)) as store:
            self._is_empty(store, replace)

    def install(self, scratch: Scratch, *, replace: bool) -> None:
        tables = tables_at(scratch.format_version())
        with closing(BulkMongo(self._url)) as store:
            if self._is_empty(store, replace):
                store.bar()  # so that no run starts afresh here. One with data stays usable until the switch
            prefix = store.begin_loading()
            try:
                for table in tables:
                    _load(store, prefix, table, scratch)
                self._is_empty(store, replace)
                store.switch(prefix, scratch.format_version(), {each.name: scratch.count(each.name) for each in tables})
            except StoreError as error:
                if not isinstance(error, AwayError):
                    with suppress(StoreError):
                        store.discard(prefix)
                raise

    def _is_empty(self, store: BulkMongo, replace: bool) -> bool:
        """Raises unless it may be replaced."""
        if store.is_half_restored():
            return True
        store_format = store.format_version()
        has_data = holds_data(store, store_format or newest_format())
        if has_data and not store_format:
            raise StoreError(f"{self.name} is another program's database; name a different one in PAGEWARDEN_STORE")
        if has_data and not replace:
            raise occupied(self.name)
        for node in Nodes(store).find():
            if node.state(time.time()) not in ("stopped", "lost"):
                raise StoreError(f"the store {self.name} is in use by {node.host}; stop Pagewarden there, then restore")
        return not has_data


def _load(store: BulkMongo, prefix: str, table: Table, scratch: Scratch) -> None:
    try:
        store.load(prefix, table, scratch.scan(table))
    except DocumentTooLarge:
        raise StoreError(f"a row of {table.name} is larger than MongoDB's 16 MB; restore into SQLite") from None
