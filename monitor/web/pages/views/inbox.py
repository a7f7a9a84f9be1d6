"""The inbox."""

from fastapi import APIRouter, Response

from monitor.console import inbox
from monitor.console.jobs import get_job
from monitor.console.overview import all_tags, stored_jobs
from monitor.web.pages.visit import Number, ViewerVisit, Visit

router = APIRouter()


@router.get("/")
def show_inbox(visit: ViewerVisit, cursor: Number = 0) -> Response:
    newest = inbox.newest_seq(visit.store)  # first, so that the live feed starts no later than the list
    wanted = filter_of(visit)
    return visit.page(
        "inbox.html",
        events=inbox.list_events(visit.store, visit.name, wanted, cursor),
        newest=newest,
        filters={name: value for name, value in vars(wanted).items() if value},
        only_watch=get_job(visit.store, wanted.job).summary if wanted.job else None,
        tags=all_tags(visit.store),
        has_watches=bool(stored_jobs(visit.store)),
    )


@router.post("/inbox/read")
def mark_all_read(visit: ViewerVisit, through: Number = 0) -> Response:
    inbox.mark_all_read(visit.store, visit.name, through)
    return visit.go("/")


def filter_of(visit: Visit) -> inbox.Filter:
    q, job, tag, kind, company, sentiment, unread = (
        visit.request.query_params.get(name, "").strip()
        for name in ("q", "job", "tag", "kind", "company", "sentiment", "unread")
    )
    return inbox.Filter(q, job, tag, kind, company, sentiment, bool(unread))
