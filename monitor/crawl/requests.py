"""From a check to the request for its page."""

import base64
import json
import time
from functools import lru_cache
from urllib.parse import unquote, urlencode, urlsplit, urlunsplit

from scrapy import Request, Spider
from w3lib.url import safe_url_string

from monitor.checks.check import Check
from monitor.config.fetcher import Auth, Fetcher
from monitor.crawl.context import FETCH, Fetch
from monitor.extract.json_data import looks_like_json
from monitor.net.bodies import ACCEPT_ENCODING
from monitor.net.policy import AddressPolicy
from monitor.secrets import without_credentials

STANDARD_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding": ACCEPT_ENCODING,
}
_FORM = "application/x-www-form-urlencoded"


def page_request(spider: Spider, check: Check, *, fallbacks_used: int = 0, pause: float = 0) -> Request:
    watch, fetcher = check.watch, check.watch.job.fetcher
    written = (watch.job.url, *fetcher.fallback_urls)[fallbacks_used]
    url = wire_url(written)
    policy = _policy((*spider.run.options.allow_networks, *watch.origin.allow_networks))  # type: ignore[attr-defined]
    fetch = Fetch(check, policy, url, fallbacks_used, not_before=time.monotonic() + pause if pause else 0)
    body, content_type = _body(fetcher)
    request = Request(
        url,
        method=fetcher.http_method,
        headers=STANDARD_HEADERS | content_type | _authorization(fetcher.auth or _auth_in(written)),
        body=body,
        priority=watch.job.priority,
        dont_filter=True,  # two jobs may watch one URL
        errback=spider.failed,  # type: ignore[attr-defined]
        meta={FETCH: fetch, "verbatim_url": True},
    )
    for name, value in fetcher.headers.items():
        request.headers[name] = value
    return request


def wire_url(url: str) -> str:
    """As it is sent: percent-encoded, with an ASCII host, and with neither credentials nor fragment."""
    parts = urlsplit(safe_url_string(url))
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2].lower(), parts.path or "/", parts.query, ""))


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    default_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(default_port)}"


def may_carry_credentials(first_url: str, url: str) -> bool:
    """The job's headers and cookies are for its own origin, and for the https form of that."""
    first, other = origin_of(first_url), origin_of(url)
    return other in (first, first.replace("http://", "https://", 1))


@lru_cache(maxsize=64)
def _policy(networks: tuple[str, ...]) -> AddressPolicy:
    return AddressPolicy(tuple(sorted(set(networks))))


def _body(fetcher: Fetcher) -> tuple[bytes, dict[str, str]]:
    if fetcher.form is not None:
        return urlencode(fetcher.form, doseq=True).encode(), {"Content-Type": _FORM}
    if fetcher.json_body is not None:
        return json.dumps(fetcher.json_body, ensure_ascii=False).encode(), {"Content-Type": "application/json"}
    if fetcher.body is not None:
        return fetcher.body.encode(), {"Content-Type": "application/json" if looks_like_json(fetcher.body) else _FORM}
    return b"", {}


def _auth_in(url: str) -> Auth | None:
    if without_credentials(url) == url or (parts := urlsplit(url)).username is None:
        return None
    return Auth(username=unquote(parts.username), password=unquote(parts.password or ""))


def _authorization(auth: Auth | None) -> dict[str, str]:
    if auth is None:
        return {}
    if auth.bearer is not None:
        return {"Authorization": f"Bearer {auth.bearer}"}
    return {"Authorization": "Basic " + base64.b64encode(f"{auth.username}:{auth.password}".encode()).decode()}
