"""One page of a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: int | None  # the cursor of the next page; None on the last
    total: int | None = None  # where counting is cheap


def page_of(everything: Sequence[T], cursor: int = 0, limit: int = 50) -> Page[T]:
    end = cursor + limit
    return Page(list(everything[cursor:end]), end if end < len(everything) else None, len(everything))
