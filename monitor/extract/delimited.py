"""CSV as servers and spreadsheets write it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from monitor.errors import ExtractError
from monitor.extract.plain_text import one_line
from monitor.wording import counted

_DELIMITERS = "\t;,|"
_SAMPLE_ROWS = 100
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n|$)', re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'="(.*)"|\'(\d+)')


class Row(NamedTuple):
    line: int
    cells: list[str]  # up to the last one that isn't empty


class Sheet(NamedTuple):
    header: Row
    rows: list[Row]  # each as wide as the header


def read_sheet(text: str, delimiter: str | None = None) -> Sheet:
    """The header and the rows below it, without titles, empty rows and repeats of the header."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).rstrip("\x1a")
    if declared := _DECLARED.match(text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    rows = list(_rows(text, delimiter or _likely_delimiter(text)))
    if not rows:
        raise ExtractError("the CSV is empty")
    start = _header_position(rows)
    header = rows[start]
    return Sheet(header, [_fitted(row, header) for row in rows[start + 1 :] if row.cells != header.cells])


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    # Space after a closing quote is harmless, but the strict reader, which catches a quote left open, refuses it.
    text = re.sub(rf'(?<=[^"{re.escape(delimiter)}\n])" +(?={re.escape(delimiter)}|\n|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for written in reader:
            cells = list(map(_cell, written))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ExtractError(f"line {line} of the CSV cannot be read ({error}); check its quotes") from None


def _cell(written: str) -> str:
    text = one_line(written)
    kept = _KEPT_AS_TEXT.fullmatch(text)
    return (kept[1] or kept[2] or "") if kept else text


def _likely_delimiter(text: str) -> str:
    """The one that splits most rows alike. Commas lose a tie, because they also stand in numbers."""

    def evenness(delimiter: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            reader = csv.reader(io.StringIO(text[:200_000]), delimiter=delimiter, skipinitialspace=True)
            widths.update(len(row) for row in islice(reader, _SAMPLE_ROWS) if len(row) > 1)
        return max(widths.values(), default=0)

    best = max(_DELIMITERS, key=evenness)
    return best if evenness(best) > 1 or "," not in text else ","


def _header_position(rows: list[Row]) -> int:
    """Titles are narrower than the table below them."""
    sample = rows[:_SAMPLE_ROWS]
    widths = Counter(len(row.cells) for row in sample if _filled(row) > 1)
    if not widths:
        return _below_title(rows)
    usual = widths.most_common(1)[0][0]
    position = next(index for index, row in enumerate(sample) if len(row.cells) >= usual and _filled(row) > 1)
    # One wide row far down a single column is a stray delimiter, not a header.
    return _below_title(rows) if widths.total() == 1 and 1 < position < len(rows) - 1 else position


def _below_title(rows: list[Row]) -> int:
    """Above a single column, a title is a few phrases and then an empty line."""
    for index, (row, following) in enumerate(zip(rows[:4], rows[1:], strict=False)):
        if not re.search(r"[ :：]", row.cells[0]):
            break
        if following.line > row.line + 1:
            return index + 1
    return 0


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _fitted(row: Row, header: Row) -> Row:
    spare = len(header.cells) - len(row.cells)
    if spare < 0:
        raise ExtractError(
            f"line {row.line} of the CSV has {len(row.cells)} values, but the header on line {header.line} names "
            f"{counted(len(header.cells), 'column')}; put quotes around a value that holds the delimiter"
        )
    return Row(row.line, row.cells + [""] * spare)
