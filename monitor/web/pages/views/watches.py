"""The list of watches."""

from fastapi import APIRouter, Response

from monitor.console.jobs import matching
from monitor.console.overview import all_jobs, all_tags
from monitor.console.paging import page_of
from monitor.web.pages.visit import Number, ViewerVisit

router = APIRouter()


@router.get("/watches")
def show_watches(visit: ViewerVisit, q: str = "", tag: str = "", state: str = "", cursor: Number = 0) -> Response:
    watches = page_of(matching(all_jobs(visit.store), q=q, tag=tag, state=state), cursor)
    return visit.page("watches.html", watches=watches, tags=all_tags(visit.store))
