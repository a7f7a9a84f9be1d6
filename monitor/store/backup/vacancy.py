"""Refusals that both kinds of store share."""

from monitor.errors import StoreError, UsageError
from monitor.store.backup.archive import kept_tables
from monitor.store.tables import Backend


def holds_data(backend: Backend, store_format: int) -> bool:
    """Raises StoreError for a newer format, whose tables nobody here knows."""
    return any(backend.find(table.name, limit=1, columns=["id"]) for table in kept_tables(store_format))


def occupied(name: str, state: str = "is not empty") -> UsageError:
    return UsageError(f"the store {name} {state}; name a new one in PAGEWARDEN_STORE, or give --replace")


def absent(name: str) -> StoreError:
    return StoreError(f"there is no store at {name}; PAGEWARDEN_STORE says where it is")
