"""The one way in which channels speak HTTP."""

from collections.abc import Mapping

from w3lib.url import safe_url_string

from monitor import __version__
from monitor.errors import FetchError
from monitor.net.client import HttpReply, Limits, Route
from monitor.net.failures import retry_after, status_text
from monitor.net.policy import ANYWHERE
from monitor.notify.channels import DeliveryError, Surroundings

JSON = "application/json; charset=utf-8"

_LIMITS = Limits(timeout=15, max_bytes=65536, truncate=True)
_WORTH_RETRYING = (408, 425, 429)


async def post(url: str, body: bytes, headers: Mapping[str, str], surroundings: Surroundings) -> HttpReply:
    """Later headers replace earlier ones of the same name. Channels in a job file may reach private addresses."""
    named = {"User-Agent": f"Pagewarden/{__version__}", "Content-Type": JSON, **headers}
    unique = list({name.lower(): (name, value) for name, value in named.items()}.values())
    try:
        return await surroundings.http.request("POST", safe_url_string(url), unique, body, Route(ANYWHERE), _LIMITS)
    except FetchError as error:
        raise DeliveryError(str(error)) from None


def require_success(reply: HttpReply) -> None:
    if 200 <= reply.status < 300:
        return
    raise DeliveryError(
        f"the receiver answered {status_text(reply.status)}",
        permanent=reply.status < 500 and reply.status not in _WORTH_RETRYING,
        retry_after=retry_after(reply.headers.get("Retry-After")),
    )
