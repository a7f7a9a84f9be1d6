"""An SQLite store as a whole."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from monitor.errors import StoreError
from monitor.store.backup.scratch import Scratch
from monitor.store.backup.sqlite_bulk import BulkSqlite, is_damage
from monitor.store.backup.vacancy import absent, holds_data, occupied

logger = logging.getLogger(__name__)


class SqlitePlace:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)

    def existing(self) -> BulkSqlite | None:
        if not self._exists():
            return None
        store = BulkSqlite(self.name)
        if store.format_version():
            return store
        store.close()
        return None

    @contextmanager
    def snapshot(self) -> Iterator[BulkSqlite]:
        if (store := self.existing()) is None:
            raise absent(self.name)
        with closing(store), store.frozen():
            yield store

    def check_vacant(self, *, replace: bool) -> None:
        if self._exists():
            self._is_sound(replace)

    def install(self, scratch: Scratch, *, replace: bool) -> None:
        if self._exists() and not self._is_sound(replace):
            self._set_aside()
        with closing(BulkSqlite(self.name)) as store:
            self._claim(store, replace)
            store.become(scratch)

    def _exists(self) -> bool:
        try:
            return self.path.exists()
        except OSError as error:
            raise StoreError(f"the store {self.name} cannot be used: {error.strerror}") from None

    def _is_sound(self, replace: bool) -> bool:
        """Raises unless it may be replaced."""
        try:
            with closing(BulkSqlite(self.name)) as store:
                self._claim(store, replace)
                return not store.damage()
        except StoreError as error:
            if not is_damage(error):
                raise
            if not replace:
                raise occupied(self.name, "is damaged") from None
            return False

    def _claim(self, store: BulkSqlite, replace: bool) -> None:
        if holds_data(store, store.format_version()) and not replace:
            raise occupied(self.name)
        store.monopolize()
        if holds_data(store, store.format_version()) and not replace:  # a run may just have come and gone
            raise occupied(self.name)

    def _set_aside(self) -> None:
        """It may hold newer data than the backup, for someone to salvage. Its log must not meet the new file."""
        real = self.path.resolve()
        aside = f"{real}.damaged-{time.strftime('%Y%m%d-%H%M%S')}"
        try:
            for suffix in ("-wal", "-shm", "-journal", ""):
                if (part := Path(f"{real}{suffix}")).exists():
                    part.rename(aside + suffix)
        except OSError as error:
            raise StoreError(f"the damaged store {self.name} cannot be moved away: {error.strerror}") from None
        logger.warning("The damaged store was moved to %s", aside)
