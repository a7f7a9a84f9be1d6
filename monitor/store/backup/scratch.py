"""A store in a temporary file. SQLite unlinks it at once, so nobody can open it and no kill leaves it behind."""

import os
import shutil
from pathlib import Path

from monitor.store.backup.sqlite_bulk import BulkSqlite
from monitor.store.schema import steps_to

_NAMELESS = ""
_STRANDED = """
    DELETE FROM versions WHERE is_delta AND NOT EXISTS
    (SELECT 1 FROM versions AS next WHERE next.target = versions.target AND next.number = versions.number + 1)
"""


class Scratch(BulkSqlite):
    def __init__(self, store_format: int) -> None:
        steps = steps_to(store_format)
        super().__init__(_NAMELESS)
        # A small file may unpack to any size, and must not fill the disk.
        page_size = self._query("PRAGMA page_size")[0]["page_size"]
        self._execute(f"PRAGMA max_page_count = {max(room() // page_size, 1)}")
        for version, tables in enumerate(steps, start=1):
            self.upgrade(version, tables)

    def drop_stranded_versions(self) -> None:
        """Those that are a difference from a version which is gone."""
        with self._transaction():
            while self._db.execute(_STRANDED).rowcount:
                pass

    def _explain(self, error: Exception) -> str:
        if isinstance(error, OSError):
            return f"the backup cannot be read: {error.strerror}"
        return (
            f"the temporary copy in {_folder()} cannot be written: {error}. It may take half of the free space there; "
            "TMPDIR names another folder"
        )


def room() -> int:
    return shutil.disk_usage(_folder()).free // 2


def _folder() -> str:
    """Where SQLite puts its temporary files."""
    choices = (os.environ.get("SQLITE_TMPDIR"), os.environ.get("TMPDIR"), "/var/tmp", "/usr/tmp", "/tmp")
    return next((each for each in choices if each and Path(each).is_dir() and os.access(each, os.W_OK)), ".")
