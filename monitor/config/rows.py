"""The `for_each` table: a list, rows of several columns, or a CSV file."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo

from monitor.errors import ExtractError
from monitor.extract.decoding import decode
from monitor.extract.delimited import Sheet, read_sheet
from monitor.extract.sniffing import is_binary
from monitor.fields import Many, Text
from monitor.model import Location, mistakes
from monitor.wording import unknown

Row = dict[str, str]

MAX_CSV_BYTES = 20_000_000

_ROUNDED_BY_SPREADSHEET = re.compile(r"\d[.,]\d+E\+\d\d")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!)")
_FORMS = "write {symbol: [AAA, BBB]}, a list of rows such as {symbol: AAA, level: 20}, or the path of a CSV file"


def rows_from_csv(data: bytes) -> list[Row]:
    """Raises ValueError, naming the line."""
    text = decode(data).text
    if is_binary(data, text) or data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is a workbook or another binary file; save it as CSV")
    try:
        sheet = read_sheet(text)
    except ExtractError as error:
        raise ValueError(str(error)) from None
    _check_header(sheet)
    for line, cells in sheet.rows:
        for cell in cells:
            _check_cell(cell, line)
    return [
        {name: cell for name, cell in zip(sheet.header.cells, row.cells, strict=True) if name} for row in sheet.rows
    ]


def _check_header(sheet: Sheet) -> None:
    line, names = sheet.header
    if not sheet.rows:
        raise ValueError(f"there are no rows below the header on line {line}")
    for index, name in enumerate(names):
        if not name and any(row.cells[index] for row in sheet.rows):
            raise ValueError(f"line {line}: column {index + 1} has values but no name")
        if name and name in names[:index]:
            raise ValueError(f"line {line}: two columns are named {name!r}")
        if re.fullmatch(r"[\d.,]+", name):
            raise ValueError(f"line {line} must name the columns, but holds the value {name!r}; add a header")


def _check_cell(cell: str, line: int) -> None:
    if _ROUNDED_BY_SPREADSHEET.fullmatch(cell):
        raise ValueError(f"line {line}: a spreadsheet has rounded {cell}; format the column as text and type it again")
    if _SPREADSHEET_ERROR.fullmatch(cell):
        raise ValueError(f"line {line}: {cell} is a spreadsheet's error, not a value")


def _from_file(name: str, base: Path | None) -> list[Row]:
    if base is None:
        raise ValueError("only a job file may name a CSV file; list the rows here instead")
    path = base / name
    try:
        if not path.is_file():
            raise ValueError(f"there is no such file in {base}")
        if path.stat().st_size > MAX_CSV_BYTES:
            raise ValueError(f"the file is larger than {MAX_CSV_BYTES:,} bytes")
        return rows_from_csv(path.read_bytes())
    except OSError as error:
        raise ValueError(f"{name} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _from_column(columns: dict[Any, Any]) -> list[Row]:
    if len(columns) != 1:
        raise ValueError("this form takes one column; for several, write a list of rows: [{symbol: AAA, level: 20}]")
    [(name, values)] = columns.items()
    values = values if isinstance(values, list | tuple) else [values]
    return [{str(name): _text(value, (name, index))} for index, value in enumerate(values)]


def _from_rows(rows: list[Any]) -> list[Row]:
    for index, row in enumerate(rows):
        if not (isinstance(row, dict) and row):
            raise mistakes([((index,), f"a row needs the names of its columns; {_FORMS}")])
        if extra := [name for name in row if name not in rows[0]]:
            raise mistakes([((index, extra[0]), unknown("column", extra[0], map(str, rows[0])))])
        if lacking := [name for name in rows[0] if name not in row]:
            raise mistakes([((index,), f'this row lacks {lacking[0]!r}; write "" to leave it empty')])
    return [{str(name): _text(row[name], (index, name)) for name in rows[0]} for index, row in enumerate(rows)]


def _text(value: object, place: Location) -> str:
    if not isinstance(value, str | int | float):
        raise mistakes([(place, "expected text or a number")])
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def _read(value: object, info: ValidationInfo) -> tuple[Row, ...]:
    if isinstance(value, str):
        rows = _from_file(value, (info.context or {}).get("base"))
    elif isinstance(value, dict):
        rows = _from_column(value)
    elif isinstance(value, list | tuple):
        rows = _from_rows(list(value))
    else:
        raise ValueError(_FORMS)
    if not rows:
        raise ValueError("this cannot be empty")
    return tuple({tuple(row.values()): row for row in rows}.values())


ForEach = Annotated[
    tuple[Row, ...], PlainValidator(_read, json_schema_input_type=str | dict[str, Many[Text]] | list[dict[str, Text]])
]
