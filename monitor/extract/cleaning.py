"""The whole way from a reply to its watched content."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from monitor.errors import ExtractError, NoMatchError
from monitor.extract.content import Content, Line, Reply
from monitor.extract.decoding import decode
from monitor.extract.document import Document, Source
from monitor.extract.plain_text import one_line
from monitor.extract.processors import Processor
from monitor.extract.sniffing import is_binary, kind_of

# Raise this whenever the same reply and rules would give other content. Stored baselines are then derived anew.
EXTRACTION_VERSION = 2

MAX_CONTENT_BYTES = 12_000_000

Observer = Callable[[str, Document], None]


@dataclass(frozen=True)
class Cleaned:
    content: Content
    warnings: tuple[str, ...] = ()


def clean(
    reply: Reply, steps: Sequence[Processor] = (), encoding: str | None = None, observe: Observer | None = None
) -> Cleaned:
    """`observe` is shown the document as fetched and after each step."""
    if reply.status < 300:
        return _clean(reply, steps, encoding, observe)
    # An error status that the job accepts is part of what it watches, and such a page may lack the selected part.
    status = Line(f"HTTP {reply.status}")
    try:
        cleaned = _clean(reply, steps, encoding, observe)
    except NoMatchError:
        return Cleaned(Content((status,)))
    return Cleaned(Content((status, *cleaned.content.lines), cleaned.content.kind), cleaned.warnings)


def open_document(reply: Reply, encoding: str | None = None) -> Document | None:
    """The reply as a document, or None if it isn't text."""
    text = decode(reply.body, reply.content_type, encoding).text
    if is_binary(reply.body, text):
        return None
    return Source([text], kind=kind_of(text, reply.content_type))


def _clean(reply: Reply, steps: Sequence[Processor], encoding: str | None, observe: Observer | None) -> Cleaned:
    document = open_document(reply, encoding)
    if document is None:
        return Cleaned(_describe_binary(reply, steps))
    warnings: list[str] = []
    if observe:
        observe("fetched", document)
    for step in steps:
        document = step.apply(document, warnings)
        if observe:
            observe(step.type, document)
    content = Content(tuple(document.lines()), document.kind)
    if len(content.to_bytes()) > MAX_CONTENT_BYTES:
        raise ExtractError(f"the watched text is larger than {MAX_CONTENT_BYTES:,} bytes; select a part of it")
    return Cleaned(content, tuple(warnings))


def _describe_binary(reply: Reply, steps: Sequence[Processor]) -> Content:
    if steps:
        media_type = one_line(reply.content_type) or "no Content-Type"
        raise ExtractError(f"the reply is a binary file ({media_type}), so {steps[0].type} cannot be applied")
    summary = f"binary file, {len(reply.body):,} bytes, SHA-256 {hashlib.sha256(reply.body).hexdigest()}"
    return Content((Line(summary),), "binary")
