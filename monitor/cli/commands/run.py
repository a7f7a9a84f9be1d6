"""`pagewarden run`"""

import sys
from dataclasses import asdict
from typing import Annotated, TextIO, cast

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from monitor.checks.report import Report, Result
from monitor.cli.logs import show_logs
from monitor.cli.output import AsJson, complain, err, out, outcome_text, print_json, print_table
from monitor.detect.verdict import Reason

_LISTED_IN_FULL = 40


def run(
    config: Annotated[str, typer.Option("--config", "-c", metavar="FILE", help="A job file, or a folder of them.")],
    due: Annotated[bool, typer.Option("--due", help="Check only the jobs that are due.")] = False,
    only: Annotated[str, typer.Option(metavar="ID,ID", help="Check only these jobs.")] = "",
    adopt: Annotated[bool, typer.Option("--adopt", help="Take the group over from another file.")] = False,
    as_json: AsJson = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log every request.")] = False,
) -> None:
    """Check every active job once, deliver the alerts, and exit."""
    from monitor.checks.file_run import Order
    from monitor.crawl.launch import run_order

    settings = show_logs(verbose)
    with _progress_bar() as progress:
        task = progress.add_task("Checking", total=None)
        order = Order(
            config,
            due=due,
            only=only,
            adopt=adopt,
            terminal=cast(TextIO, _AboveProgress(sys.stderr if as_json else sys.stdout, progress)),
            on_finish=lambda _, so_far: progress.update(task, completed=len(so_far.results), total=so_far.expected),
        )
        report = run_order(order, settings)
    if as_json:
        print_json(_as_json(report))
    else:
        _print_report(report)
    raise typer.Exit(report.exit_status)


def _progress_bar() -> Progress:
    columns = ("Checking", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    return Progress(
        *columns, console=err, transient=True, disable=not err.is_terminal, redirect_stdout=False, redirect_stderr=False
    )


class _AboveProgress:
    """A stream that takes the progress bar off the screen while it writes."""

    def __init__(self, stream: TextIO, progress: Progress) -> None:
        self._stream = stream
        self._progress = progress

    def write(self, text: str) -> None:
        shown = self._progress.live.is_started
        if shown:
            self._progress.stop()
        self._stream.write(text)
        self._stream.flush()
        if shown:
            self._progress.start()

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)


def _print_report(report: Report) -> None:
    results = [each for each in report.results if len(report.results) <= _LISTED_IN_FULL or _is_notable(each)]
    if results:
        results.sort(key=lambda result: (result.group, result.name))
        rows = (
            (each.name, outcome_text(each.outcome), "; ".join(filter(None, (each.detail, *each.warnings))))
            for each in results
        )
        print_table(("Job", "Outcome", "Detail"), rows)
    for problem in (*report.mistakes, *report.breakdowns):
        complain(str(problem))
    if report.results or report.undelivered or not (report.mistakes or report.breakdowns):
        out.print(report.summary(), soft_wrap=True)
    if report.undelivered:
        out.print("Undelivered messages are kept; see: pagewarden outbox")


def _is_notable(result: Result) -> bool:
    return result.outcome is Reason.CHANGED or result.outcome.is_failure or bool(result.warnings)


def _as_json(report: Report) -> dict[str, object]:
    return {
        "exit_status": report.exit_status,
        "checks": [asdict(result) for result in report.results],
        "mistakes": [asdict(mistake) for mistake in report.mistakes],
        "errors": report.breakdowns,
        "delivered": report.delivered,
        "held": report.held,
        "undelivered": len(report.undelivered),
    }
