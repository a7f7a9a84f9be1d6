"""The standard wording of an event, as plain text and as HTML."""

from collections.abc import Iterator
from html import escape

from monitor.detect.presentation import describe_row, passages
from monitor.detect.words import Piece
from monitor.events import Event
from monitor.extract.plain_text import one_line

_HTML_PIECES = {
    "same": "{}",
    "removed": '<del style="background:#ffd7d5">{}</del>',
    "added": '<ins style="background:#ccffd8;text-decoration:none">{}</ins>',
}


def headline(event: Event) -> str:
    subject = f"{event.name} ({event.target})" if event.target else event.name
    return one_line(f"{subject} {event.kind}")


def plain_text(event: Event) -> str:
    return "\n".join(
        [headline(event), "", *(_plain_rows(event.diff) if event.diff else [event.summary]), "", event.url]
    )


def html(event: Event) -> str:
    body = "".join(_html_rows(event.diff)) if event.diff else f"<p>{escape(event.summary)}</p>"
    link = f'<p><a href="{escape(event.url)}">{escape(event.url)}</a></p>'
    return f'<div style="font-family:sans-serif"><h3>{escape(headline(event))}</h3>{body}{link}</div>'


def _plain_rows(diff: str) -> Iterator[str]:
    for passage in passages(diff):
        if passage.heading:
            yield f"[{passage.heading}]"
        yield from map(describe_row, passage.rows)


def _html_rows(diff: str) -> Iterator[str]:
    for passage in passages(diff):
        if passage.heading:
            yield f'<p style="color:#57606a">{escape(passage.heading)}</p>'
        yield from (f"<p>{''.join(map(_html_piece, row))}</p>" for row in passage.rows)


def _html_piece(piece: Piece) -> str:
    return _HTML_PIECES[piece.state].format(escape(piece.text))
