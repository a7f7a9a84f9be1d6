"""`render_js`: hands a downloaded page to the browser, and fetches for the page whatever it asks for."""

from typing import TYPE_CHECKING
from urllib.parse import urldefrag

from scrapy import Request
from scrapy.http import Response
from scrapy.settings import Settings

from monitor.config.cookies import cookie_pairs
from monitor.crawl.context import Fetch, fetch_of
from monitor.crawl.replies import header
from monitor.crawl.urls import MAX_REDIRECTS, REDIRECTS, may_carry_credentials, redirect_target
from monitor.errors import FetchError
from monitor.extract.decoding import decode
from monitor.extract.sniffing import is_binary, kind_of
from monitor.net.bodies import ACCEPT_ENCODING
from monitor.net.client import HttpClient, HttpReply

if TYPE_CHECKING:
    from monitor.browser.rendering import Rendered, Renderer

_NOT_RELAYED = ("host", "content-length", "connection", "accept-encoding")


class Rendering:
    def __init__(self, settings: Settings, client: HttpClient) -> None:
        self._settings = settings
        self._client = client
        self._renderer: Renderer | None = None

    async def apply(self, request: Request, response: Response) -> Response:
        """What isn't a good HTML page is left as it is."""
        fetch, content_type = fetch_of(request), header(response, "Content-Type")
        html = decode(response.body, content_type, fetch.fetcher.encoding).text
        if not 200 <= response.status < 300 or is_binary(response.body, html) or kind_of(html, content_type) != "html":
            return response
        renderer = self._started()
        from monitor.browser.rendering import Source

        set_now = (value.decode("latin-1").partition(";")[0] for value in response.headers.getlist("Set-Cookie"))
        cookies = cookie_pairs("; ".join([header(request, "Cookie"), *set_now]))
        url = request.url + (f"#{fetch.fragment}" if fetch.fragment else "")
        source = Source(url, html, header(request, "User-Agent"), cookies, fetch.wait_for, fetch.fetcher.timeout)
        return _as_response(await renderer.render(source, _Subrequests(self._client, fetch)), response, fetch)

    async def close(self) -> None:
        if self._renderer:
            await self._renderer.close()

    def _started(self) -> "Renderer":
        if self._renderer is None:
            try:
                from monitor.browser.chromium import Chromium
                from monitor.browser.rendering import Renderer
            except ImportError:
                raise FetchError("render_js needs Pagewarden's browser extra: pip install '.[browser]'") from None
            self._renderer = Renderer(Chromium(self._settings))
        return self._renderer


def _as_response(rendered: "Rendered", response: Response, fetch: Fetch) -> Response:
    """A script's navigation becomes a redirect, so that robots.txt and pacing apply to it."""
    headers = response.headers.copy()
    for name, value in rendered.new_cookies.items():
        headers.appendlist("Set-Cookie", f"{name}={value}; Path=/")
    if rendered.departure:
        headers["Location"] = rendered.departure
        fetch.fragment = urldefrag(rendered.departure).fragment
        return response.replace(status=303, headers=headers, body=b"")
    fetch.check.warnings += rendered.warnings
    # The byte-order mark outranks the job's `encoding`, which has been applied.
    body = rendered.html.encode("utf-8-sig", "replace")
    if len(body) > fetch.fetcher.max_bytes:
        raise FetchError(f"the rendered page is larger than {fetch.fetcher.max_bytes:,} bytes; raise fetcher.max_bytes")
    headers["Content-Type"] = "text/html; charset=utf-8"
    return response.replace(headers=headers, body=body)


class _Subrequests:
    def __init__(self, client: HttpClient, fetch: Fetch) -> None:
        self._client = client
        self._fetch = fetch

    async def __call__(self, method: str, url: str, headers: dict[str, str], body: bytes) -> HttpReply:
        """Redirects are followed here: the browser would follow them without asking."""
        for _ in range(MAX_REDIRECTS):
            reply = await self._client.request(
                method, url, self._headers(url, headers), body, self._fetch.route, self._fetch.limits
            )
            if reply.status not in REDIRECTS or not (location := reply.headers.get("Location")):
                return reply
            previous, url = url, redirect_target(url, location.encode(errors="surrogateescape"))
            if not may_carry_credentials(previous, url):
                headers = {name: value for name, value in headers.items() if name.startswith(("accept", "user-agent"))}
            if reply.status < 307:
                method, body = "GET", b""
        raise FetchError(f"more than {MAX_REDIRECTS} redirects")

    def _headers(self, url: str, browsers: dict[str, str]) -> list[tuple[str, str]]:
        own = self._fetch.own_headers if may_carry_credentials(self._fetch.url, url) else {}
        headers = {name.lower(): value for name, value in own.items() if name.lower() != "content-type"} | browsers
        relayed = [(name, value) for name, value in headers.items() if name not in _NOT_RELAYED and name[0] != ":"]
        return [*relayed, ("Accept-Encoding", ACCEPT_ENCODING)]
