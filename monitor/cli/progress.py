"""A progress bar on the terminal, with alerts written above it."""

from types import TracebackType
from typing import TYPE_CHECKING, Self, TextIO, cast

from monitor.cli.output import err

if TYPE_CHECKING:
    from rich.progress import Progress

_CLEAR_LINE = "\r\x1b[2K"


class ProgressBar:
    """It starts with the first `show`, because its thread must not exist when workers are forked."""

    def __init__(self, stream: TextIO) -> None:
        self.above = cast(TextIO, _Above(stream)) if err.is_terminal else stream
        self._progress: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._progress:
            self._progress.stop()

    def show(self, done: int, expected: int) -> None:
        if err.is_terminal:
            self._progress = self._progress or _started()
            self._progress.update(self._progress.task_ids[0], completed=done, total=expected)


def _started() -> "Progress":
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("Checking", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    progress = Progress(*columns, console=err, transient=True, redirect_stdout=False, redirect_stderr=False)
    progress.add_task("Checking")
    progress.start()
    return progress


class _Above:
    """Writes over the bar, which is one line and is drawn again below. This works from another process too."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        self._stream.write(_CLEAR_LINE + text if self._stream.isatty() else text)
        self._stream.flush()

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)
