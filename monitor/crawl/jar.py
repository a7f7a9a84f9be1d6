"""A cookie jar that can be stored. Most jobs never get a cookie, so the real jar is made on demand."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.http import Response

from monitor.config.cookies import Cookie

if TYPE_CHECKING:
    import http.cookiejar

    from scrapy.http.cookies import CookieJar

MAX_COOKIES = 300


class Jar:
    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._jar: CookieJar | None = None
        for cookie in cookies:
            self._opened().set_cookie(_for_library(cookie))

    def add_to(self, request: Request) -> None:
        if self._jar is not None:
            self._jar.add_cookie_header(request)

    def take_from(self, response: Response, request: Request) -> None:
        self._opened().extract_cookies(response, request)

    def cookies(self) -> list[Cookie]:
        live = (each for each in self._jar or () if not each.is_expired())
        kept = [Cookie(each.domain, each.path, each.name, each.value or "", each.secure, each.expires) for each in live]
        return kept[-MAX_COOKIES:]

    def _opened(self) -> "CookieJar":
        if self._jar is None:
            from scrapy.http.cookies import CookieJar

            self._jar = CookieJar()
        return self._jar


def _for_library(cookie: Cookie) -> "http.cookiejar.Cookie":
    import http.cookiejar

    covers_subdomains = cookie.domain.startswith(".")
    unused: dict[str, Any] = dict.fromkeys(("port", "comment", "comment_url"))
    return http.cookiejar.Cookie(
        version=0,
        port_specified=False,
        domain_specified=covers_subdomains,
        domain_initial_dot=covers_subdomains,
        path_specified=True,
        discard=False,
        rest={},
        **cookie._asdict(),
        **unused,
    )
