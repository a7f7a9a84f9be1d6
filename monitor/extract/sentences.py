"""Sentences of Chinese and English text."""

from collections.abc import Iterator

from monitor.lazy_pattern import lazy_pattern

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"

_HAN = lazy_pattern(f"[{HAN}]")
_END = lazy_pattern(rf"[。！？]++[”’」』）)\"]*+|(?<=[{HAN}])[!?]++|(?<![.!?])[.!?]++[”’\")]*+(?= [^a-z])")
_ABBREVIATION = lazy_pattern(
    r"(?:\b(?:[A-Z]|[A-Za-z]\.[A-Za-z]|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Inc|Corp|Co|Ltd|Bros|Nos?|Rs|vs|Gov|Sen|Rep|Gen|Fig"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|approx)|^ ?\d{1,2})\.$"
)


def has_chinese(text: str) -> bool:
    return _HAN.search(text) is not None


def sentences(text: str) -> Iterator[str]:
    """A line break ends a sentence too."""
    for line in text.splitlines():
        start = 0
        for end in _END.finditer(line):
            if not _ABBREVIATION.search(line[max(start, end.end() - 10) : end.end()]):
                yield line[start : end.end()].strip()
                start = end.end()
        if rest := line[start:].strip():
            yield rest
