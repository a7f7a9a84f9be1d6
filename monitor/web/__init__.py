"""The console and the REST API, added to the application that `pagewarden serve` runs."""

from importlib import import_module
from importlib.util import find_spec

from fastapi import FastAPI

from monitor.web.api import install_api
from monitor.web.context import Context
from monitor.web.errors import install_error_handlers
from monitor.web.gate import Gate

__all__ = ["Context", "install"]


def install(app: FastAPI, context: Context) -> None:
    """From here on every route of `app` needs a login, whoever added it, but for those that the gate lists."""
    app.state.console = context
    app.add_middleware(Gate, context=context)
    install_error_handlers(app)
    install_api(app)
    if find_spec("monitor.web.pages"):
        import_module("monitor.web.pages").install_pages(app, context)
