"""The `for_each` table as one block of text, which a spreadsheet's cells can be pasted into."""

import csv
import io
from collections.abc import Mapping, Sequence

from monitor.config.rows import Row, rows_from_csv
from monitor.console.errors import InvalidError, Problem

Grid = list[list[str]]


def grid_of(rows: Sequence[Mapping[str, str]]) -> Grid:
    """The header first."""
    return [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []


def rows_of(grid: Grid) -> list[Row]:
    """A row that was emptied is gone."""
    header, *body = ([cell.strip() for cell in row] for row in grid)
    return [dict(zip(header, row, strict=False)) for row in body if any(row)]


def read_rows(given: str | bytes) -> list[Row]:
    """From pasted cells or an uploaded file."""
    try:
        return rows_from_csv(given if isinstance(given, bytes) else given.encode("utf-8-sig", errors="replace"))
    except ValueError as error:
        raise InvalidError(Problem("", str(error))) from None


def as_csv(grid: Grid) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(grid)
    return text.getvalue()
