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


async def context_of(connection: HTTPConnection) -> Context:
    context: Context = connection.app.state.console
    return context


Ctx = Annotated[Context, Depends(context_of)]
