"""Events and diffs for a terminal. Page text goes in as `Text`, so it is never read as markup."""

from collections.abc import Iterator
from io import StringIO
from typing import TextIO

from rich.console import Console
from rich.text import Text

from monitor.detect.presentation import describe_row, passages
from monitor.detect.words import Piece
from monitor.events import Event
from monitor.extract.plain_text import one_line, printable
from monitor.notify.message import headline

_KIND_STYLES = {"changed": "bold yellow", "failed": "bold red", "recovered": "bold green", "silent": "bold magenta"}
_PIECE_STYLES = {"same": "", "removed": "red strike", "added": "bold green"}


def print_event(event: Event, stream: TextIO) -> None:
    coloured = Console(file=stream).color_system is not None
    lines = [Text(headline(event), _KIND_STYLES[event.kind]), Text(f"{one_line(event.url)}  {event.at}", "dim")]
    lines += diff_text(event.diff, coloured) if event.diff else [Text(f"  {one_line(event.summary)}")]
    lines += (Text(f"  Warning: {one_line(warning)}", "yellow") for warning in event.warnings or ())
    # Rendered aside, because Rich ends the whole process when its stream is a closed pipe.
    rendered = StringIO()
    Console(file=rendered, force_terminal=coloured, soft_wrap=True).print(*lines, "", sep="\n")
    encoding = stream.encoding or "utf-8"
    stream.write(rendered.getvalue().encode(encoding, "replace").decode(encoding))
    stream.flush()


def diff_text(diff: str, coloured: bool) -> Iterator[Text]:
    heading = ""
    for passage in passages(printable(diff)):
        if passage.heading not in ("", heading):
            heading = passage.heading
            yield Text(f"  {heading}", "cyan")
        yield from (Text("  ") + _row(row, coloured) for row in passage.rows)


def _row(row: list[Piece], coloured: bool) -> Text:
    if len(row) == 1:
        return Text(describe_row(row), "green" if row[0].state == "added" else "red")
    if not coloured:
        return Text(f"~ {describe_row(row).strip()}")
    return Text.assemble("~ ", *((piece.text, _PIECE_STYLES[piece.state]) for piece in row))
