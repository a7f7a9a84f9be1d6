import pytest
from argon2 import PasswordHasher

from monitor.console import accounts
from monitor.store import opened
from tests.support.console import Console


@pytest.fixture(autouse=True)
def _cheap_hashing(monkeypatch):
    """Still Argon2. The real cost is checked where `pagewarden user` runs."""
    monkeypatch.setattr(accounts, "_hasher", PasswordHasher(time_cost=1, memory_cost=64, parallelism=1))


@pytest.fixture
def console(tmp_path):
    """On the same store as `warden`."""
    with opened(f"sqlite:///{tmp_path}/store.db") as store, Console(store) as console:
        yield console


@pytest.fixture
def each_console(store):
    """On the same store as `each_warden`."""
    with Console(store) as console:
        yield console
