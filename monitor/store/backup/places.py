"""A store as a whole: what backing up and restoring need of either kind."""

import warnings
from contextlib import AbstractContextManager
from typing import Protocol

from monitor.errors import UsageError
from monitor.store import sqlite_path
from monitor.store.backup.scratch import Scratch
from monitor.store.backup.sqlite_bulk import BulkSqlite
from monitor.store.backup.sqlite_place import SqlitePlace
from monitor.store.sqlite import IN_MEMORY
from monitor.store.tables import Backend


class Place(Protocol):
    name: str  # without credentials

    def existing(self) -> Backend | None:
        """As it is: neither made nor migrated. The caller closes it."""

    def snapshot(self) -> AbstractContextManager[BulkSqlite]:
        """A state that checks can go on from, taken while they run."""

    def check_vacant(self, *, replace: bool) -> None:
        """Raise unless a backup may be restored here."""

    def install(self, scratch: Scratch, *, replace: bool) -> None:
        """Make the store hold what `scratch` does, and nothing else."""


def place_of(url: str) -> Place:
    if path := sqlite_path(url):
        if str(path) == IN_MEMORY:
            raise UsageError("PAGEWARDEN_STORE names a store in memory, which keeps nothing")
        return SqlitePlace(path)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pymongo warns about its own use of `cryptography`
        from monitor.store.backup.mongo_place import MongoPlace

    return MongoPlace(url)
