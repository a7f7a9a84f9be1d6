"""Empties the outbox. Each destination has a task of its own, so a slow or failing one holds up no other."""

import asyncio
import logging
import math
import time
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from monitor.errors import StoreError
from monitor.events import Event
from monitor.net.client import HttpClient
from monitor.notify.channels import DeliveryError, Surroundings
from monitor.notify.routing import resolve
from monitor.secrets import redact
from monitor.store import Store
from monitor.store.outbox import DONE, FAILED, Delivery
from monitor.store.threaded import StoreThread

logger = logging.getLogger(__name__)

_LEASE_SECONDS = 180
_SEND_SECONDS = 90
_RETRY_PAUSES = (0.5, 2.0)  # after these, the destination is left for the next run
_POLL_SECONDS = 0.1
_BATCH = 20


class Drainer:
    def __init__(self, store: Store, thread: StoreThread, groups: Collection[str], terminal: TextIO) -> None:
        self.delivered = 0
        self.failed: list[Delivery] = []  # for good, in this run
        self._store, self._call = store, thread.call
        self._groups = groups
        self._terminal = terminal
        self._http = HttpClient()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._woken: set[str] = set()
        self._given_up: set[str] = set()
        self._deadline = math.inf

    async def start(self) -> None:
        """Take up what earlier runs left."""
        self.wake(await self._call(self._store.outbox.destinations, self._groups))

    def wake(self, destinations: Iterable[str]) -> None:
        for destination in set(destinations) - self._given_up:
            self._woken.add(destination)
            if destination not in self._tasks or self._tasks[destination].done():
                self._tasks[destination] = asyncio.create_task(self._serve(destination))

    async def finish(self, seconds: float) -> None:
        """Deliver what can be delivered within `seconds`; the rest stays in the outbox."""
        self._deadline = time.time() + seconds
        try:
            await self.start()
            if self._tasks:
                await asyncio.wait(self._tasks.values(), timeout=seconds)
        finally:
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)
            await self._http.close()

    async def _serve(self, destination: str) -> None:
        try:
            while destination in self._woken and destination not in self._given_up:
                self._woken.discard(destination)
                await self._drain_under_lease(destination)
        except StoreError as error:
            logger.error("Delivery stopped: %s", error)

    async def _drain_under_lease(self, destination: str) -> None:
        while not await self._claim(destination):
            if not await self._call(self._store.outbox.pending, destination, 1):
                return  # the holder has sent ours too
            await asyncio.sleep(_POLL_SECONDS)
        try:
            await self._drain(destination)
        finally:
            await self._call(self._store.leases.release, destination)

    async def _drain(self, destination: str) -> None:
        renewed = time.time()
        while batch := await self._call(self._store.outbox.pending, destination, _BATCH):
            for delivery, event in batch:
                if time.time() - renewed > _LEASE_SECONDS - _SEND_SECONDS - 30:
                    renewed = time.time()
                    if not await self._claim(destination):
                        return
                if not await self._deliver(delivery, event):
                    self._given_up.add(destination)
                    return

    async def _claim(self, destination: str) -> bool:
        return await self._call(self._store.leases.claim, destination, time.time(), _LEASE_SECONDS)

    async def _deliver(self, delivery: Delivery, event: Event) -> bool:
        """Whether the delivery is settled, so that the next may follow."""
        for pause in (0, *_RETRY_PAUSES):
            wait = max(pause, delivery.not_before - time.time())
            if wait > 20 or time.time() + wait > self._deadline:
                return False
            await asyncio.sleep(wait)
            delivery = await self._attempt(delivery, event)
            await self._call(self._store.outbox.settle, delivery)
            if delivery.state == DONE:
                self.delivered += 1
                return True
            if delivery.state == FAILED:
                self.failed.append(delivery)
                return True
        return False

    async def _attempt(self, delivery: Delivery, event: Event) -> Delivery:
        attempted = replace(delivery, attempts=delivery.attempts + 1)
        try:
            await self._send(delivery, event)
        except DeliveryError as error:
            problem = redact(str(error))
            logger.warning("%s: delivery by %s failed: %s", delivery.job, delivery.channel["type"], problem)
            state = FAILED if error.permanent else delivery.state
            return replace(attempted, state=state, error=problem, not_before=time.time() + error.retry_after)
        return replace(attempted, state=DONE)

    async def _send(self, delivery: Delivery, event: Event) -> None:
        try:
            async with asyncio.timeout(_SEND_SECONDS):
                await resolve(delivery).send(event, Surroundings(self._http, self._terminal, Path(delivery.base)))
        except DeliveryError:
            raise
        except TimeoutError:
            raise DeliveryError(f"no answer in {_SEND_SECONDS} s") from None
        except Exception as error:
            logger.exception("The %s channel broke", delivery.channel["type"])
            raise DeliveryError(f"the channel broke: {type(error).__name__}: {error}") from error
