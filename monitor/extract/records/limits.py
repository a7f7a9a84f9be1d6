"""The bound on one reply's entries."""

from monitor.errors import ExtractError

MAX_ENTRIES = 50_000


def check_count(count: int, what: str = "entries") -> None:
    """Called before the entries are read, so that a huge reply fails quickly."""
    if count > MAX_ENTRIES:
        raise ExtractError(f"the reply has more than {MAX_ENTRIES:,} {what}; select a part of it, or ask for pages")
