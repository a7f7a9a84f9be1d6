"""The store for the event loop: calls run on one thread, and writes that arrive together share one sync to disk."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Generic, ParamSpec, TypeVar

from monitor.store import Store

P = ParamSpec("P")
A = TypeVar("A")
T = TypeVar("T")

_LARGEST_BATCH = 200
_GATHERING_SECONDS = 0.03  # after commits that came together, more are on their way


class StoreThread:
    def __init__(self, store: Store) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self.commit = _Batched(self, store.targets.commit, _GATHERING_SECONDS)
        self.read_cache = _Batched(self, store.cache.get_many)
        self.write_cache = _Batched(self, store.cache.put_many)

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, partial(function, *args, **kwargs))

    def close(self) -> None:
        self._thread.shutdown()


class _Batched(Generic[A, T]):
    """A function from a list to a list, called for one value at a time. Calls that come meanwhile go together."""

    def __init__(
        self, thread: StoreThread, function: Callable[[Sequence[A]], Sequence[T]], gathering_seconds: float = 0
    ) -> None:
        self._gathering_seconds = gathering_seconds
        self._thread = thread
        self._function = function
        self._waiting: list[tuple[A, asyncio.Future[T]]] = []
        self._worker: asyncio.Task[None] | None = None

    async def __call__(self, value: A) -> T:
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((value, answer))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await answer

    async def _work(self) -> None:
        while batch := self._waiting[:_LARGEST_BATCH]:
            del self._waiting[: len(batch)]
            try:
                results = await self._thread.call(self._function, [value for value, _ in batch])
            except Exception as error:  # noqa: BLE001 - handed to those who wait
                for _, answer in batch:
                    if not answer.done():
                        answer.set_exception(error)
            else:
                for (_, answer), result in zip(batch, results, strict=True):
                    if not answer.done():
                        answer.set_result(result)
            if 1 < len(batch) < _LARGEST_BATCH:
                await asyncio.sleep(self._gathering_seconds)
