"""What the service needs of whatever does its checks: a child process, scrapyd, or both."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Protocol

_LONGEST_PAUSE_SECONDS = 60


@dataclass(frozen=True)
class Tally:
    """Since the service started."""

    outcomes: Counter[str] = field(default_factory=Counter)
    delivered: int = 0
    failures: int = 0  # workers that died or hung, or runs that failed

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.outcomes + other.outcomes, self.delivered + other.delivered, self.failures + other.failures)


@dataclass(frozen=True)
class CrawlerState:
    """Replaced whole, so that other threads can read it without a lock."""

    groups: frozenset[str] = frozenset()
    worked_at: float = 0  # by the monotonic clock, when scheduling was last seen to work
    trouble: str = ""  # why it may have stopped
    warnings: tuple[str, ...] = ()
    tally: Tally = field(default_factory=Tally)
    pid: int | None = None
    running: int = 0


class Crawler(Protocol):
    @property
    def state(self) -> CrawlerState: ...

    def tend(self) -> None:
        """Called again and again, on one thread."""

    def stop(self) -> None:
        """On the same thread."""


@dataclass(frozen=True)
class Both:
    """Each has groups of its own, and scheduling has stalled when either has."""

    first: Crawler
    second: Crawler

    @property
    def state(self) -> CrawlerState:
        first, second = self.first.state, self.second.state
        return CrawlerState(
            groups=first.groups | second.groups,
            worked_at=min(first.worked_at, second.worked_at),
            trouble="; ".join(filter(None, (first.trouble, second.trouble))),
            warnings=first.warnings + second.warnings,
            tally=first.tally + second.tally,
            pid=first.pid or second.pid,
            running=first.running + second.running,
        )

    def tend(self) -> None:
        self.first.tend()
        self.second.tend()

    def stop(self) -> None:
        self.first.stop()
        self.second.stop()


def pause_after(failures: int) -> float:
    """For so many in a row."""
    return float(min(2 ** min(failures - 1, 10), _LONGEST_PAUSE_SECONDS))
