"""What reading records gives."""

from dataclasses import dataclass
from typing import Any, NamedTuple

Scalar = str | int | float | bool | None


@dataclass(frozen=True)
class Entry:
    key: str
    fields: dict[str, Any]  # scalars as read; later stages may add nested values, which are never compared


class Extracted(NamedTuple):
    entries: tuple[Entry, ...]
    warnings: tuple[str, ...] = ()


def as_text(value: object) -> str:
    """A scalar as JSON spells it, without quotes; nothing for None."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)
