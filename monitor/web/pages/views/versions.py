"""The difference between any two versions of a watch."""

from fastapi import APIRouter, Response

from monitor.console import history, jobs
from monitor.extract.content import Content, Line
from monitor.web.pages.display.diffs import versions_diff
from monitor.web.pages.views.watch import watch_page
from monitor.web.pages.visit import Number, ViewerVisit

router = APIRouter()


@router.get("/watches/{key}/versions")
def show_versions(visit: ViewerVisit, key: str, target: str = "", old: Number = 0, new: Number = 0) -> Response:
    job = jobs.get_job(visit.store, key)
    names = [each.name for each in jobs.list_targets(visit.store, key) if each.versions]
    target = target or next(iter(names), "")
    if not (versions := history.list_versions(visit.store, key, target)):
        return watch_page(visit, "versions.html", job, target=target, target_names=names, versions=())

    def content(number: int) -> Content:
        return Content(tuple(map(Line, history.version_lines(visit.store, key, number, target))))

    new = new or versions[0].number
    old = old or max(new - 1, versions[-1].number)
    after = content(new)
    diff = versions_diff(content(old), after) if len(versions) > 1 else None
    chosen = {"target": target, "old": old, "new": new}
    return watch_page(
        visit, "versions.html", job, target_names=names, versions=versions, diff=diff, text=after.text, **chosen
    )
