"""The source of what a CSS selector picks, found in one scan without building a tree.

Most replies differ only outside the watched part. While the excerpt is the same, parsing and cleaning are skipped.
Content never comes from here: the scanner is another parser than lxml, and is trusted only where lxml has agreed.
"""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import frostwork

from monitor.extract.charsets import UTF8
from monitor.extract.cleaning import Rules
from monitor.extract.content import Reply
from monitor.extract.decoding import decode
from monitor.extract.document import Document, Nodes
from monitor.extract.parsing import parse_html, without_controls
from monitor.extract.pdf import is_pdf
from monitor.extract.processors.select import CssSelect
from monitor.extract.sniffing import is_binary, kind_of
from monitor.extract.web_archives import page_within
from monitor.hashing import digest

# These see only what was selected. A second selector may reach its siblings, and a user's own step anything.
_INWARD_STEPS = frozenset(
    {"remove", "strip_html", "regex_replace", "regex_extract", "keep_lines", "drop_lines", "sort_lines"}
    | {"strip_whitespace", "truncate"}
)
_MAX_TAGS = 20_000  # the scan cannot be interrupted, and is quadratic in tags that are never closed
# Matches inside matches are each copied whole.
_MAX_COPIED_BYTES = 30_000_000
_LAST_TAG = re.compile(r"\A(?:[\w\s.#>-]*[\s>])?([a-z][a-z0-9]*)(?:[.#][\w-]+)*\Z", re.ASCII)


@dataclass(frozen=True)
class Excerpt:
    parts: list[str]

    @cached_property
    def digest(self) -> str:
        return digest("\0".join(self.parts).encode("utf-8", "replace"))

    def covers(self, selected: Document) -> bool:
        """Whether each element that lxml picked from the whole page can be read from the excerpt alone."""
        if not isinstance(selected, Nodes):
            return False
        alone, at = "".join(Nodes(list(map(parse_html, self.parts)), kind="html").sources()), 0
        for source in selected.sources():
            if (at := alone.find(source, at)) < 0:
                return False
            at += len(source)
        return True


def excerpt_of(reply: Reply, rules: Rules) -> Excerpt | None:
    """None unless the excerpt alone decides the content."""
    first, *others = rules.steps or (None,)
    if type(first) is not CssSelect or rules.expect or any(step.type not in _INWARD_STEPS for step in others):
        return None
    if reply.status >= 300 or is_pdf(reply.body) or not _can_scan(first.selector):
        return None
    reply = page_within(reply)
    text, encoding = decode(reply.body, reply.content_type, rules.encoding)
    if kind_of(text, reply.content_type) != "html" or is_binary(reply.body, text):
        return None
    page = reply.body if encoding == UTF8 else text.encode(UTF8, "replace")
    return None if b"\0" in page else _scan(without_controls(page), first.selector)  # the parsers differ on a NUL


def _scan(page: bytes, selector: str) -> Excerpt | None:
    if page.count(b"<") > _MAX_TAGS or _most_matches(page, selector) * len(page) > _MAX_COPIED_BYTES:
        return None
    [parts] = frostwork.extract(page, [selector], UTF8, syntax="css")
    return Excerpt(parts) if parts else None


def _most_matches(page: bytes, selector: str) -> int:
    if tag := _LAST_TAG.search(selector):
        found = len(re.findall(b"(?i)<" + tag[1].encode(), page))
        if found * len(page) <= _MAX_COPIED_BYTES:
            return found
    return len(frostwork.extract_grouped(page, [], [(selector, [])], UTF8, syntax="css")[1][0])


@lru_cache(maxsize=4096)
def _can_scan(selector: str) -> bool:
    return frostwork.check([selector], [(selector, [])], syntax="css").ok
