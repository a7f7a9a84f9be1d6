"""Text that is safe to store and to show."""

import re

from monitor.extract.content import Line
from monitor.extract.effort import check_parts

# Controls would drive a terminal, and a lone surrogate cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Soft hyphens, zero-width spaces and direction marks. The joiners stay: they shape emoji and Persian words.
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub("\ufffd", _INVISIBLE.sub("", text))


def one_line(text: str) -> str:
    """`text` as a browser would lay it out on one line."""
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(printable(text).split())


def text_lines(text: str) -> list[Line]:
    """The lines that aren't blank, with their indentation."""
    check_parts(len(lines := text.splitlines()), "lines")
    return [Line(kept) for line in lines if (kept := printable(line).rstrip())]
