"""The store for the event loop: calls run on one thread, and commits that arrive together share one sync to disk."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from monitor.store import Store
from monitor.store.commit import Commit

P = ParamSpec("P")
T = TypeVar("T")

_LARGEST_BATCH = 200


class StoreThread:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._waiting: list[tuple[Commit, asyncio.Future[bool]]] = []
        self._writer: asyncio.Task[None] | None = None

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, partial(function, *args, **kwargs))

    async def commit(self, commit: Commit) -> bool:
        won: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.append((commit, won))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_waiting())
        return await won

    def close(self) -> None:
        self._thread.shutdown()

    async def _write_waiting(self) -> None:
        while batch := self._waiting[:_LARGEST_BATCH]:
            del self._waiting[: len(batch)]
            try:
                results = await self.call(self._store.targets.commit, [commit for commit, _ in batch])
            except Exception as error:  # noqa: BLE001 - handed to those who wait
                for _, won in batch:
                    if not won.done():
                        won.set_exception(error)
            else:
                for (_, won), result in zip(batch, results, strict=True):
                    if not won.done():
                        won.set_result(result)
