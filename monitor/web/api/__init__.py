"""Everything under /api/v1."""

from fastapi import Depends, FastAPI
from fastapi.security import APIKeyCookie, HTTPBearer

from monitor.web.api import account, channels, events, history, jobs, live, login, operations, trends, users
from monitor.web.auth import SESSION_COOKIE
from monitor.web.errors import ErrorReply

PREFIX = "/api/v1"


def install_api(app: FastAPI) -> None:
    # These only describe, in the OpenAPI document, what the gate enforces.
    schemes = [
        Depends(HTTPBearer(scheme_name="token", auto_error=False)),
        Depends(APIKeyCookie(name=SESSION_COOKIE, scheme_name="session", auto_error=False)),
    ]
    errors = {"model": ErrorReply, "description": "The request was refused, or could not be served."}
    app.include_router(login.router, prefix=PREFIX, responses={"4XX": errors, "5XX": errors})
    for part in (account, users, jobs, history, events, trends, channels, operations):
        app.include_router(part.router, prefix=PREFIX, dependencies=schemes, responses={"4XX": errors, "5XX": errors})
    app.include_router(live.router, prefix=PREFIX)
