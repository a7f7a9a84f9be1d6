"""Answers the requests of one page in the browser."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from playwright.async_api import Error, Request, Route

from monitor.errors import FetchError, RefusedError
from monitor.net.client import HttpReply

Download = Callable[[str, str, dict[str, str], bytes], Awaitable[HttpReply]]  # method, URL, headers, body

MAX_SUBREQUESTS = 500
_WITHOUT_TEXT = frozenset({"image", "media", "font", "ping", "manifest", "texttrack", "eventsource"})
_ABOUT_THE_WIRE = frozenset({"content-encoding", "content-length", "transfer-encoding", "connection", "location"})
_QUIET_SECONDS = 0.5


class Traffic:
    def __init__(self, html: str, download: Download) -> None:
        self.warnings: dict[str, None] = {}
        self.departure: asyncio.Future[str] = asyncio.get_running_loop().create_future()  # where a script navigates
        self._html: str | None = html
        self._download = download
        self._started = 0
        self._in_flight = 0

    async def answer(self, route: Route) -> None:
        request = route.request
        with suppress(Error):  # the page may be closed by the time that a reply comes
            if request.is_navigation_request() and request.frame.parent_frame is None:
                await self._navigate(route, request)
            elif request.resource_type in _WITHOUT_TEXT or self._started >= MAX_SUBREQUESTS:
                await route.abort()
            else:
                await self._relay(route, request)

    async def quiet(self) -> None:
        """Return once no request has been under way for a moment."""
        seen = -1
        while self._in_flight or seen != self._started:
            seen = -1 if self._in_flight else self._started
            await asyncio.sleep(_QUIET_SECONDS if not self._in_flight else 0.05)

    async def _navigate(self, route: Route, request: Request) -> None:
        html, self._html = self._html, None
        if html is not None:
            await route.fulfill(body=html, content_type="text/html; charset=utf-8")
            return
        if request.method == "GET" and not self.departure.done():
            self.departure.set_result(request.url)
        await route.fulfill(status=204)  # the browser stays on the page

    async def _relay(self, route: Route, request: Request) -> None:
        self._started += 1
        self._in_flight += 1
        try:
            headers = await request.all_headers()
            reply = await self._download(request.method, request.url, headers, request.post_data_buffer or b"")
            await route.fulfill(status=reply.status, headers=_headers_for_browser(reply), body=reply.body)
        except FetchError as error:
            if isinstance(error, RefusedError) or request.resource_type in ("xhr", "fetch"):
                self.warnings[f"a request of the page's own failed: {error}"] = None
            await route.abort()
        finally:
            self._in_flight -= 1


def _headers_for_browser(reply: HttpReply) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in reply.raw_headers:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
        if name not in _ABOUT_THE_WIRE:
            separator = "\n" if name == "set-cookie" else ", "
            headers[name] = f"{headers[name]}{separator}{value}" if name in headers else value
    return headers
