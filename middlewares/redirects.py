"""Follows redirects. Each hop is a new request, so robots.txt, pacing and the address policy all apply to it."""

from scrapy import Request
from scrapy.http import Headers, Response

from monitor.crawl.context import Component, fetch_of
from monitor.crawl.requests import STANDARD_HEADERS
from monitor.crawl.urls import MAX_REDIRECTS, REDIRECTS, may_carry_credentials, redirect_target
from monitor.errors import FetchError

_MAX_ROBOTS_REDIRECTS = 5
_HARMLESS_HEADERS = ("Accept", "Accept-Language", "Accept-Encoding", "Content-Type")


class RedirectMiddleware(Component):
    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status not in REDIRECTS or not (location := response.headers.get("Location")):
            return response
        fetch = fetch_of(request)
        if fetch.is_robots and fetch.redirects >= _MAX_ROBOTS_REDIRECTS:
            return response
        if not fetch.is_robots and response.status in fetch.fetcher.accept_status:
            return response
        if fetch.redirects >= MAX_REDIRECTS:
            raise FetchError(f"more than {MAX_REDIRECTS} redirects")
        fetch.redirects += 1
        self.count("redirects")
        return _follow(request, response.status, redirect_target(request.url, location))


def _follow(request: Request, status: int, url: str) -> Request:
    headers = request.headers.copy()
    if not may_carry_credentials(request.url, url):
        # Any header of the job's may be a credential, not only Authorization.
        headers = Headers(STANDARD_HEADERS | {name: headers[name] for name in _HARMLESS_HEADERS if name in headers})
    if request.method != "HEAD" and (status == 303 or (status in (301, 302) and request.method == "POST")):
        headers.pop("Content-Type", None)
        return request.replace(url=url, headers=headers, method="GET", body=b"")
    return request.replace(url=url, headers=headers)
