"""The console's pages: rendered on the server, from what `monitor.console` gives."""

from fastapi import FastAPI

from monitor.web.pages import assets
from monitor.web.pages.views import (
    account,
    articles,
    channels,
    charts,
    editor,
    event,
    inbox,
    login,
    nodes,
    noise,
    outbox,
    rows,
    sources,
    users,
    versions,
    wall,
    watch,
    watches,
)
from monitor.web.pages.views.error import error_page

_READING = (inbox, event, articles, wall)
_WATCHING = (watches, editor, watch, versions, noise, charts, rows)
_OPERATING = (sources, channels, outbox, nodes)


def install_pages(app: FastAPI) -> None:
    app.state.error_page = error_page
    for module in (assets, login, account, users, *_READING, *_WATCHING, *_OPERATING):
        app.include_router(module.router, include_in_schema=False)
