"""Network failures as plain sentences. They name a host but never a whole URL, which may hold a token."""

import os
import ssl
import time
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import aiohttp

from monitor.errors import FetchError

_LONGEST_RETRY_AFTER = 86400


class ProxyError(FetchError):
    """The proxy failed, not the site."""


class StatusError(FetchError):
    """The server answered, but not with the page."""

    def __init__(self, status: int, retry_after: float = 0) -> None:
        super().__init__(status_text(status), retry_after=retry_after)
        self.status = status


def explain(error: Exception, host: str) -> FetchError:
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return ProxyError(f"cannot connect to the proxy {error.host}:{error.port}: {_cause(error)}", retryable=True)
    if isinstance(error, aiohttp.ClientHttpProxyError):
        kind = FetchError if error.status in (502, 503, 504) else ProxyError  # those speak of the site
        return kind(f"the proxy answered {status_text(error.status)} when asked for {host}", retryable=True)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", error.certificate_error)
        return FetchError(f"the TLS certificate of {host} is not trusted: {reason}")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return FetchError(f"the name {error.host} cannot be resolved", retryable=True)
    if isinstance(error, aiohttp.ClientConnectorError):
        return FetchError(f"cannot connect to {host}: {_cause(error)}", retryable=True)
    if isinstance(error, aiohttp.ClientPayloadError):
        return FetchError(f"the reply from {host} was cut short", retryable=True)
    if isinstance(error, aiohttp.ClientResponseError):
        return FetchError(f"the reply from {host} is not valid HTTP", retryable=True)
    if isinstance(error, ValueError):
        return FetchError(f"the request to {host} cannot be sent: its URL or a header is not valid")
    return FetchError(f"{host} closed the connection before it had answered", retryable=True)


def status_text(status: int) -> str:
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"


def retry_after(header: str | None) -> float:
    """The seconds that a Retry-After header asks for; 0 if it is absent or makes no sense."""
    text = (header or "").strip()
    try:
        is_number = text.replace(".", "", 1).isdigit()
        seconds = float(text) if is_number else parsedate_to_datetime(text).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER)


def _cause(error: aiohttp.ClientConnectorError) -> str:
    cause = error.os_error
    if isinstance(cause, ssl.SSLError):
        return f"TLS failed ({cause.reason})"
    return os.strerror(cause.errno).lower() if cause.errno and cause.errno > 0 else "the connection failed"
