"""Messages that have not arrived yet."""

from fastapi import APIRouter, Response

from monitor.console import outbox
from monitor.web.pages.visit import Number, ViewerVisit

router = APIRouter()


@router.get("/outbox")
def show_outbox(visit: ViewerVisit, cursor: Number = 0) -> Response:
    return visit.page("outbox.html", messages=outbox.list_outbox(visit.store, visit.identity.user, cursor))


@router.post("/outbox/retry")
def retry(visit: ViewerVisit) -> Response:
    outbox.retry(visit.store, visit.identity.user, visit.field("id"))
    return visit.go("/outbox", "retrying")


@router.post("/outbox/drop")
def drop(visit: ViewerVisit) -> Response:
    outbox.drop(visit.store, visit.identity.user, visit.field("id"))
    return visit.go("/outbox", "deleted")
