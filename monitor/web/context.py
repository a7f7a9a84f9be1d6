"""What every request can reach."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from monitor.options import Options
from monitor.store import Store


@dataclass(frozen=True)
class Context:
    store: Store  # its calls block, so handlers are plain `def`
    options: Options


def context_of(connection: HTTPConnection) -> Context:
    context: Context = connection.app.state.console
    return context


def console_url(connection: HTTPConnection) -> str:
    """Where people reach the console, without a final slash."""
    return context_of(connection).options.public_url or str(connection.base_url).rstrip("/")


async def _context(connection: HTTPConnection) -> Context:
    """FastAPI would call a plain function on a thread."""
    return context_of(connection)


Ctx = Annotated[Context, Depends(_context)]
