"""SQLite by the table and by the file, rather than by the row."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from monitor.errors import StoreError
from monitor.store import sqlite_statements
from monitor.store.schema import columns_of
from monitor.store.sqlite import SqliteBackend, means_damage
from monitor.store.tables import Row, Table

_PATIENCE_MS = 2000


class BulkSqlite(SqliteBackend):
    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Reads inside see one moment. In WAL mode writers go on meanwhile."""
        self._execute("BEGIN")
        try:
            yield
        finally:
            self._db.rollback()

    def scan(self, table: Table) -> Iterator[Row]:
        names = list(columns_of(table))
        with self._guarded():
            cursor = self._db.execute(f"SELECT {sqlite_statements.names(names)} FROM [{table.name}] ORDER BY rowid")
        while True:
            with self._guarded():  # not around the yield, where the reader's own errors would be blamed on the store
                values = cursor.fetchone()
            if values is None:
                return
            yield dict(zip(names, values, strict=True))

    def load(self, table: Table, rows: Iterable[Row], *, on_conflict: str = "") -> int:
        """With their own sequence numbers. Returns how many were written; by default each replaces its namesake."""
        names = list(columns_of(table))
        action = on_conflict or "UPDATE SET " + ", ".join(f"[{name}] = excluded.[{name}]" for name in names)
        marks = ", ".join("?" * len(names))
        sql = f"INSERT INTO [{table.name}] ({sqlite_statements.names(names)}) VALUES ({marks}) ON CONFLICT DO {action}"
        with self._transaction():
            return self._db.executemany(sql, ([row.get(name) for name in names] for row in rows)).rowcount

    def monopolize(self) -> None:
        """Keep every other process out until this closes. One that has the file open prevents it."""
        with self._guarded():
            self._db.execute(f"PRAGMA busy_timeout = {_PATIENCE_MS}")
            self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            try:
                self._db.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
                raise StoreError(f"the store {self._path} is in use; stop Pagewarden, then restore") from None
            self._db.commit()

    def become(self, other: "BulkSqlite") -> None:
        """In one transaction."""
        with self._guarded():
            other._db.backup(self._db)

    def damage(self) -> str:
        """The first fault in the file's structure; empty if it has none."""
        [[verdict]] = (row.values() for row in self._query("PRAGMA quick_check(1)"))
        return "" if verdict == "ok" else str(verdict).splitlines()[-1]

    def _execute(self, sql: str) -> None:
        with self._guarded():
            self._db.execute(sql)


def is_damage(error: StoreError) -> bool:
    return means_damage(error.__cause__)
