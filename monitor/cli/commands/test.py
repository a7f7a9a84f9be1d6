"""`pagewarden test`"""

from contextlib import suppress
from typing import Annotated, Any

import typer
from rich.text import Text

from monitor.checks.check import Check
from monitor.checks.cleaning import clean_reply
from monitor.checks.report import ExitStatus
from monitor.cli.logs import show_logs
from monitor.cli.output import AsJson, complain, out, print_json
from monitor.config.loader import load_jobs
from monitor.errors import ExtractError, UsageError
from monitor.extract.document import Document
from monitor.secrets import redact_page
from monitor.store import SCRATCH_STORE
from monitor.wording import counted, shorten


def test(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A job file, or a folder of them.")],
    job: Annotated[str, typer.Option(metavar="ID", help="The job; not needed if there is only one.")] = "",
    steps: Annotated[bool, typer.Option("--steps", help="Show the text after each processor.")] = False,
    as_json: AsJson = False,
) -> None:
    """Fetch and clean one job, and show what would be watched. Stores and sends nothing."""
    check = _preview(file, job or _only_job(file))
    assert check.verdict is not None
    error = check.verdict.detail if check.verdict.reason.is_failure else None
    shown: dict[str, Any] = {"text": check.cleaned.content.text if check.cleaned else "", "items": []}
    shown |= {"warnings": list(check.all_warnings())} if check.all_warnings() else {}
    shown |= {"steps": _steps(check)} if steps else {}
    if as_json:
        print_json(shown | ({"error": error} if error else {}))
    else:
        _print(shown)
    if error:
        complain(f"{check.watch.id}: {error}")
        raise typer.Exit(ExitStatus.SOME_FAILED)


def _only_job(file: str) -> str:
    listed = [name for each in load_jobs(file, with_channels=False).files for name in each.listed]
    if len(listed) > 1:
        raise UsageError(f"pick a job with --job: {shorten(', '.join(listed), 400)}")
    return ""


def _preview(file: str, job: str) -> Check:
    from monitor.checks.run import Order
    from monitor.crawl.launch import run_order

    checks: list[Check] = []
    order = Order(file, only=job, preview=True, on_finish=lambda check, _: checks.append(check))
    report = run_order(order, {**show_logs(verbose=False), "PAGEWARDEN_STORE": SCRATCH_STORE})
    for problem in (*report.mistakes, *report.breakdowns):
        complain(str(problem))
    if len(checks) > 1:
        raise UsageError(f"several files have a job {job!r}; name one of the files")
    if not checks and not report.exit_status:
        raise UsageError(f"{file} has no jobs")
    if not checks:
        raise typer.Exit(report.exit_status)
    return checks[0]


def _steps(check: Check) -> list[dict[str, str]]:
    """Up to the one that fails, if one does."""
    steps = []

    def note(step: str, document: Document) -> None:
        steps.append({"step": step, "text": redact_page("\n".join(line.text for line in document.lines()))})

    if check.reply is not None:
        with suppress(ExtractError):
            clean_reply(check.watch, check.reply, note)
    return steps


def _print(shown: dict[str, Any]) -> None:
    for step in shown.get("steps", ()):
        out.rule(Text(f"{step['step']}: {counted(len(step['text'].splitlines()), 'line')}"), align="left")
        print(step["text"])
    if "steps" not in shown and shown["text"]:
        print(shown["text"])
    for warning in shown.get("warnings", ()):
        complain(f"Warning: {warning}", "yellow")
