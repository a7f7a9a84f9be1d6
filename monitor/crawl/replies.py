"""From Scrapy's response to what a check needs of it."""

from scrapy.http import Response

from monitor.crawl.context import Fetch
from monitor.detect.verdict import Reason, Verdict
from monitor.errors import FetchError
from monitor.extract.content import Reply
from monitor.net.failures import retry_after, status_text
from monitor.secrets import redact_body, redact_page

_NOT_MODIFIED = 304
# A HEAD reply has no body, so these are what it has to say.
_HEAD_FIELDS = ("Content-Type", "Content-Length", "ETag", "Last-Modified")


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def is_good(fetch: Fetch, status: int) -> bool:
    return 200 <= status < 300 or status in fetch.fetcher.accept_status


def take_reply(fetch: Fetch, response: Response) -> None:
    """Put the reply, or the verdict "not modified", in the check. Raises FetchError for a status it can't use."""
    check = fetch.check
    if response.status == _NOT_MODIFIED and fetch.conditional:
        check.verdict = Verdict(Reason.NOT_MODIFIED)
    elif response.status == _NOT_MODIFIED or not is_good(fetch, response.status):
        raise FetchError(status_text(response.status), retry_after=retry_after(header(response, "Retry-After")))
    elif fetch.fetcher.http_method == "HEAD":
        fields = "\n".join(f"{name}: {header(response, name)}" for name in _HEAD_FIELDS if name in response.headers)
        check.reply = Reply(redact_page(response.url), response.status, "text/plain", fields.encode())
    else:
        body = redact_body(response.body)
        check.reply = Reply(redact_page(response.url), response.status, header(response, "Content-Type"), body)
