"""Regular expressions from job files, which run under a time limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Annotated

import regex
from pydantic import AfterValidator

from monitor.errors import ExtractError
from monitor.fields import Name

TIME_LIMIT = 2.0


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> regex.Pattern[str]:
    """`^` and `$` match at each line."""
    return regex.compile(pattern, regex.MULTILINE)


def contains(pattern: str, text: str) -> bool:
    with _time_limit(pattern):
        return compiled(pattern).search(text, timeout=TIME_LIMIT) is not None


def find_all(pattern: str, text: str) -> list[regex.Match[str]]:
    with _time_limit(pattern):
        return list(compiled(pattern).finditer(text, timeout=TIME_LIMIT))


def substitute(pattern: str, replacement: str, text: str) -> str:
    with _time_limit(pattern):
        return compiled(pattern).sub(replacement, text, timeout=TIME_LIMIT)


@contextmanager
def _time_limit(pattern: str) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise ExtractError(f"the pattern {pattern!r} ran for more than {TIME_LIMIT:g} seconds; simplify it") from None


def _check(pattern: str) -> str:
    try:
        compiled(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return pattern


Pattern = Annotated[Name, AfterValidator(_check)]
