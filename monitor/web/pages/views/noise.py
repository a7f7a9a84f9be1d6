"""What a watch held back, and the lines that it is told to ignore."""

from fastapi import APIRouter, Response

from monitor.console import history, jobs
from monitor.console.errors import ConsoleError
from monitor.console.line_rules import ignored_line, ignores_a_line, steps_of
from monitor.detect.verdict import Reason
from monitor.web.pages.views.watch import watch_page
from monitor.web.pages.visit import EditorVisit, Number, ViewerVisit

router = APIRouter()

_QUIET = (Reason.BELOW_THRESHOLD, Reason.FILTERED, Reason.UNCONFIRMED)
_CHECKS_SHOWN = 30


@router.get("/watches/{key}/noise")
def show_noise(visit: ViewerVisit, key: str) -> Response:
    job = jobs.get_job(visit.store, key)
    checks = [each for each in history.recent_checks(visit.store, key) if each.held_back or each.outcome in _QUIET]
    steps = enumerate(steps_of(job.definition))
    ignored = {at: ignored_line(step["pattern"]) for at, step in steps if ignores_a_line(step)}
    return watch_page(visit, "noise.html", job, checks=checks[:_CHECKS_SHOWN], ignored=ignored)


@router.get("/watches/{key}/ignore")
def ignore_form(visit: EditorVisit, key: str, line: str = "") -> Response:
    return watch_page(visit, "ignore.html", jobs.get_job(visit.store, key), line=line)


@router.post("/watches/{key}/ignore")
def ignore(visit: EditorVisit, key: str) -> Response:
    try:
        jobs.ignore_line(visit.store, key, visit.field("line"), any_number=bool(visit.field("any_number")))
    except ConsoleError as error:
        return watch_page(visit, "ignore.html", jobs.get_job(visit.store, key), error, line=visit.field("line"))
    return visit.go(f"/watches/{key}/noise", "ignored")


@router.post("/watches/{key}/unignore")
def unignore(visit: EditorVisit, key: str, step: Number = 0) -> Response:
    job = jobs.get_job(visit.store, key)
    kept = [each for at, each in enumerate(steps_of(job.definition)) if at != step or not ignores_a_line(each)]
    jobs.update_job(visit.store, key, job.definition | {"processor": kept}, visit.field("revision"))
    return visit.go(f"/watches/{key}/noise", "saved")
