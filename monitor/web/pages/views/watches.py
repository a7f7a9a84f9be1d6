"""The list of watches."""

from fastapi import APIRouter, Response

from monitor.console.jobs import list_jobs
from monitor.console.sources import tag_totals
from monitor.web.pages.visit import Number, ViewerVisit

router = APIRouter()


@router.get("/watches")
def show_watches(visit: ViewerVisit, q: str = "", tag: str = "", state: str = "", cursor: Number = 0) -> Response:
    watches = list_jobs(visit.store, q=q, tag=tag, state=state, cursor=cursor)
    return visit.page("watches.html", watches=watches, tags=[total.tag for total in tag_totals(visit.store)])
