"""A user's own subscriptions, API tokens and password."""

from typing import get_args

from fastapi import APIRouter, Response

from monitor.console import channels, sessions
from monitor.console.accounts import SHORTEST_PASSWORD
from monitor.console.errors import ConsoleError
from monitor.console.jobs import get_job
from monitor.console.overview import all_jobs
from monitor.console.sources import tag_totals
from monitor.store.accounts import Scope
from monitor.web.auth import address_of
from monitor.web.gate import FEED
from monitor.web.pages.views.login import new_password
from monitor.web.pages.visit import ViewerVisit, Visit

router = APIRouter()

_WATCHES_OFFERED = 300  # any other is reached by the button on its own page


@router.get("/account")
def show_account(visit: ViewerVisit) -> Response:
    return _show(visit)


@router.post("/account/subscribe")
def subscribe(visit: ViewerVisit) -> Response:
    kind, _, topic = visit.field("topic").partition(":")
    job, tag = (topic, None) if kind == "job" else (None, topic)
    try:
        channels.subscribe(visit.store, visit.name, visit.field("channel"), job, tag)
    except ConsoleError as error:
        return _show(visit, error)
    return visit.go("/account", "saved")


@router.post("/account/unsubscribe")
def unsubscribe(visit: ViewerVisit) -> Response:
    channels.unsubscribe(visit.store, visit.name, visit.field("id"))
    return visit.go("/account", "deleted")


@router.post("/account/tokens")
def create_token(visit: ViewerVisit) -> Response:
    scope: Scope = next((each for each in get_args(Scope) if each == visit.field("scope")), "read")
    try:
        return _show(visit, new_token=sessions.create_token(visit.store, visit.name, visit.field("label"), scope))
    except ConsoleError as error:
        return _show(visit, error)


@router.post("/account/revoke")
def revoke_token(visit: ViewerVisit) -> Response:
    sessions.revoke_token(visit.store, visit.name, visit.field("id"))
    return visit.go("/account", "deleted")


@router.post("/account/password")
def change_password(visit: ViewerVisit) -> Response:
    try:
        current, new = visit.field("current"), new_password(visit)
        sessions.change_password(visit.store, visit.identity, current, new, address_of(visit.request))
    except ConsoleError as error:
        return _show(visit, error)
    return visit.go("/account", "password")


def _show(visit: Visit, error: ConsoleError | None = None, new_token: sessions.Token | None = None) -> Response:
    key = visit.request.query_params.get("job")
    origin = visit.options.public_url or str(visit.request.base_url).rstrip("/")
    return visit.page(
        "account.html",
        error,
        channels=[each.name for each in channels.list_channels(visit.store, visit.name)],
        subscriptions=channels.list_subscriptions(visit.store, visit.name),
        watches=[get_job(visit.store, key).summary] if key else all_jobs(visit.store)[:_WATCHES_OFFERED],
        tags=[total.tag for total in tag_totals(visit.store)],
        tokens=sessions.list_tokens(visit.store, visit.name),
        new_token=new_token,
        feed_url=origin + FEED,
        shortest=SHORTEST_PASSWORD,
    )
