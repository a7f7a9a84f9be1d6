"""Cookies. A job's own go to its origin only, and those that a site sets last for that check's redirects."""

from scrapy import Request
from scrapy.http import Response

from monitor.config.fetcher import Fetcher, cookie_pairs
from monitor.crawl.context import Component, fetch_of
from monitor.crawl.requests import may_carry_credentials


class CookiesMiddleware(Component):
    def process_request(self, request: Request) -> None:
        fetch = fetch_of(request)
        request.headers.pop("Cookie", None)
        if fetch.cookies is not None:
            fetch.cookies.add_cookie_header(request)
        if not fetch.is_robots and (own := _own(fetch.fetcher)) and may_carry_credentials(fetch.url, request.url):
            pairs = own | cookie_pairs((request.headers.get("Cookie") or b"").decode(errors="replace"))
            request.headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in pairs.items())

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status >= 300 and "Set-Cookie" in response.headers:
            from scrapy.http.cookies import CookieJar

            fetch = fetch_of(request)
            fetch.cookies = CookieJar() if fetch.cookies is None else fetch.cookies
            fetch.cookies.extract_cookies(response, request)
        return response


def _own(fetcher: Fetcher) -> dict[str, str]:
    header = next((value for name, value in fetcher.headers.items() if name.lower() == "cookie"), "")
    return cookie_pairs(header) | fetcher.cookies
