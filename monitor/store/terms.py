"""What an event can be found by: its words, Chinese characters singly and in pairs, and facets such as its tags."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from monitor.analysis.folding import folded
from monitor.events import Event
from monitor.hashing import digest
from monitor.store.jobs import job_key

Facet = Literal["job", "tag", "kind", "company", "sentiment"]

INDEXED_CHARACTERS = 100_000

_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_RUN = re.compile(rf"([{_UNSPACED}]+)|(\d+(?:[.,]\d+)+|[^\W_{_UNSPACED}]+)")
_LONGEST_WORD = 40


def facet_term(facet: Facet, value: str) -> str:
    """It starts with a sign that no word has, so a page cannot pass for another job's."""
    return "§" + digest(f"{facet} {value.casefold()}".encode())[:12]


def query_terms(query: str) -> list[str]:
    return list(dict.fromkeys(_terms(query, single_characters=False)))


def event_terms(event: Event) -> str:
    """The job's URL counts as users see it, or a search could confirm a guess at a token in it."""
    shown = event.masked()
    texts = [shown.name, shown.target or "", shown.summary, shown.error or "", *event.tags]
    texts += [*map(_entry_text, event.items["added"]), *event.added, *event.removed]
    words = _terms("\n".join(texts)[:INDEXED_CHARACTERS], single_characters=True)
    return " ".join(dict.fromkeys((*(facet_term(*facet) for facet in _facets(event)), *words)))


def _terms(text: str, *, single_characters: bool) -> Iterator[str]:
    for unspaced, word in _RUN.findall(folded(text).casefold()):
        if word:
            yield _stem(word[:_LONGEST_WORD])
        if single_characters or len(unspaced) == 1:
            yield from unspaced
        yield from (unspaced[at : at + 2] for at in range(len(unspaced) - 1))


def _stem(word: str) -> str:
    """So that "rate" finds "rates", and 1200.5 finds 1,200.5. The index would split at an ASCII point."""
    return word.removesuffix("s") if len(word) > 3 and word.isalpha() else word.replace(",", "").replace(".", "·")


def _facets(event: Event) -> Iterator[tuple[Facet, str]]:
    yield from (("job", job_key(event.group, event.job)), ("kind", event.kind))
    yield from (("tag", tag) for tag in event.tags)
    for entry in event.items["added"]:
        if isinstance(analysis := entry.get("analysis"), dict):
            yield "sentiment", str(analysis.get("sentiment"))
            yield from (("company", str(name)) for name in analysis.get("entities") or ())


def _entry_text(entry: dict[str, Any]) -> str:
    parts = (entry, entry["article"]) if isinstance(entry.get("article"), dict) else (entry,)
    return "\n".join(str(part.get(name) or "") for part in parts for name in ("title", "text"))
