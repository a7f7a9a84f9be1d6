"""Everything that Pagewarden remembers, in SQLite or MongoDB."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from monitor.errors import UsageError
from monitor.store.accounts import Accounts
from monitor.store.cache import Cache
from monitor.store.entries import Entries
from monitor.store.event_index import EventIndex
from monitor.store.history import History
from monitor.store.jobs import Jobs
from monitor.store.leases import Leases
from monitor.store.marks import Marks
from monitor.store.migrations import migrate
from monitor.store.nodes import Nodes
from monitor.store.outbox import Outbox
from monitor.store.paces import Paces
from monitor.store.sqlite import IN_MEMORY, SqliteBackend
from monitor.store.stories import Stories
from monitor.store.subscriptions import Subscriptions
from monitor.store.tables import Backend
from monitor.store.targets import Targets

SCRATCH_STORE = f"sqlite:///{IN_MEMORY}"


class Store:
    """Its calls block; `monitor.store.threaded` offers them to the event loop."""

    def __init__(self, backend: Backend) -> None:
        migrate(backend)
        backend.recover()
        self.backend = backend
        self.jobs = Jobs(backend)
        self.history = History(backend)
        self.targets = Targets(backend, self.history)
        self.entries = Entries(backend)
        self.stories = Stories(backend)
        self.outbox = Outbox(backend)
        self.paces = Paces(backend)
        self.leases = Leases(backend)
        self.nodes = Nodes(backend)
        self.cache = Cache(backend)
        self.events = EventIndex(backend)
        self.accounts = Accounts(backend)
        self.marks = Marks(backend)
        self.subscriptions = Subscriptions(backend)

    def close(self) -> None:
        self.backend.close()


def open_store(url: str) -> Store:
    return Store(_open_backend(url))


@contextmanager
def opened(url: str) -> Iterator[Store]:
    store = open_store(url)
    try:
        yield store
    finally:
        store.close()


def _open_backend(url: str) -> Backend:
    if url.startswith(("mongodb://", "mongodb+srv://")):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pymongo warns about its own use of `cryptography`
            from monitor.store.mongo import MongoBackend

        return MongoBackend(url)
    if url.startswith("sqlite:///") and (path := url.removeprefix("sqlite:///")):
        return SqliteBackend(str(Path(path).expanduser()))
    raise UsageError(
        "PAGEWARDEN_STORE must be sqlite:///PATH (an absolute path makes four slashes) or mongodb://HOST/DB"
    )
