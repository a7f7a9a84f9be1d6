"""What reading records gives."""

from typing import NamedTuple

from monitor.extract.content import Entry

__all__ = ["Entry", "Extracted", "Scalar", "as_text", "unit_field"]

Scalar = str | int | float | bool | None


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


def unit_field(name: str) -> str:
    """The field that holds the currency or unit of a table's number."""
    return f"{name} (unit)"
