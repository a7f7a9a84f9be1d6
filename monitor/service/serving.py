"""Answering HTTP, with the supervisor at work, until a signal says to stop."""

import logging
import os
import signal
import socket

import uvicorn
from fastapi import FastAPI

from monitor.errors import PagewardenError
from monitor.service.context import Context

logger = logging.getLogger(__name__)

_REQUEST_GRACE_SECONDS = 3


def listen(host: str, port: int) -> socket.socket:
    """Done before anything else, so that a second service on the same port starts no work."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0  # negative for a name that doesn't resolve
        reason = os.strerror(number) if number > 0 else error
        raise PagewardenError(f"cannot listen on {host} port {port}: {reason}") from None


def own_address(host: str, port: int) -> str:
    """Where a browser on this machine reaches the service."""
    host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_until_stopped(app: FastAPI, context: Context, listener: socket.socket) -> None:
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=_REQUEST_GRACE_SECONDS)
    server = uvicorn.Server(config)

    def stop(*_: object) -> None:
        server.should_exit = True

    # uvicorn raises its signal again when it has ended, which must not cut short the worker's last checks.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    with context.supervisor.running():
        host = f"[{context.host}]" if ":" in context.host else context.host
        logger.info("Serving on http://%s:%d/", host, context.port)
        server.run([listener])
        logger.info("Stopping")
