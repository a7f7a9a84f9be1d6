"""The service's HTTP application."""

from fastapi import FastAPI
from fastapi.responses import JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from monitor import __version__
from monitor.service.context import Context
from monitor.service.health import health_of
from monitor.service.metrics import registry_for


def create_app(context: Context) -> FastAPI:
    # FastAPI's own manual pages load their scripts from another host.
    app = FastAPI(title="Pagewarden", version=__version__, docs_url=None, redoc_url=None)
    registry = registry_for(context.supervisor)

    # Both are async so that they need no thread: routes that wait for a hung store may have taken them all.
    @app.head("/health", include_in_schema=False)
    @app.get("/health", responses={503: {"description": "Scheduling, the store or delivery has stalled."}})
    async def health() -> JSONResponse:
        found = health_of(context.supervisor)
        return JSONResponse(found.as_json(), 200 if found.is_ok else 503, {"Cache-Control": "no-store"})

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app
