"""JSON and JSONP: reading them, and writing them in one canonical form."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Self

from monitor.errors import ExtractError
from monitor.extract.content import Line
from monitor.extract.plain_text import printable, text_lines

MAX_DEPTH = 200
_TOO_DEEP = f"the JSON is nested more than {MAX_DEPTH} levels deep"

# callback({...});  or  var name = {...};  possibly after a guard comment
_WRAPPER_START = re.compile(r"(?:/\*.*?\*/\s*)?(?:[\w$.]+\s*\(|(?:var|let|const)\s+[\w$]+\s*=\s*\(?)\s*(?=[\[{])")


class _Precise(float):
    """A number with more digits than a float holds. It keeps them, so that a change in the last one shows."""

    written: str

    def __new__(cls, written: str) -> Self:
        number = super().__new__(cls, written)
        number.written = written
        return number

    def __repr__(self) -> str:
        return self.written


def parse_json(text: str) -> Any:
    try:
        return json.loads(_unwrap(text), parse_float=_number, strict=False)
    except RecursionError:
        raise ExtractError(_TOO_DEEP) from None
    except ValueError as error:
        raise ExtractError(f"the reply is not valid JSON: {error}") from None


def looks_like_json(text: str) -> bool:
    if not _unwrap(text[:512]).startswith(("{", "[")):
        return False
    try:
        parse_json(text)
    except ExtractError as error:
        return str(error) == _TOO_DEEP
    return True


def json_lines(value: Any) -> list[Line]:
    """Sorted keys, two spaces a level, one value a line. A bare string is its own text."""
    if isinstance(value, str):
        return text_lines(value) or [Line('""')]
    return [Line(printable(text)) for text in _write(value, "", "", 0)]


def _unwrap(text: str) -> str:
    text = text.strip().removeprefix("\ufeff")
    wrapper = _WRAPPER_START.match(text[:512])
    return text[wrapper.end() :].rstrip("); \t\r\n") if wrapper else text


def _number(written: str) -> float:
    number = float(written)
    if len(written) <= 15 and "e" not in written.lower():
        return number
    try:
        exact = Decimal(written) == Decimal(repr(number))
    except ArithmeticError:
        exact = False
    return number if exact else _Precise(written)


def _write(value: Any, label: str, comma: str, depth: int) -> Iterator[str]:
    indent = "  " * depth
    if not (value and isinstance(value, dict | list)):
        yield f"{indent}{label}{_scalar(value)}{comma}"
        return
    if depth >= MAX_DEPTH:
        raise ExtractError(_TOO_DEEP)
    if isinstance(value, dict):
        brackets, members = "{}", [(f"{_scalar(key)}: ", value[key]) for key in sorted(value)]
    else:
        brackets, members = "[]", [("", item) for item in value]
    yield f"{indent}{label}{brackets[0]}"
    for position, (name, member) in enumerate(members, start=1):
        yield from _write(member, name, "," if position < len(members) else "", depth + 1)
    yield f"{indent}{brackets[1]}{comma}"


def _scalar(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False)
