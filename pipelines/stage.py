"""What the stages have in common."""

import logging
from abc import ABC, abstractmethod
from typing import Any, NoReturn

from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem

from monitor.checks.check import Check
from monitor.crawl.context import Component
from monitor.crawl.visits import Again, Visit
from monitor.errors import CheckError, StoreError

logger = logging.getLogger(__name__)


class _StartOver(DropItem):
    def __init__(self, again: Again) -> None:
        super().__init__("the page is fetched again", log_level="DEBUG")
        self.again = again


class Stage(Component, ABC):
    @abstractmethod
    async def advance(self, check: Check) -> None: ...

    async def process_item(self, item: Any) -> Any:
        if isinstance(visit := ItemAdapter(item).get("visit"), Visit):
            try:
                await self._advance_or_fail(visit.check)
            except _StartOver as start_over:
                visit.end(start_over.again)
                raise
        return item

    def start_over(self, check: Check, pause: float = 0) -> NoReturn:
        """Drop the item at hand, and fetch the page again for `check`."""
        raise _StartOver(Again(check, pause))

    async def _advance_or_fail(self, check: Check) -> None:
        try:
            await self.advance(check)
        except DropItem:
            raise
        except CheckError as error:
            check.fail(error)
        except StoreError as error:
            self.run.store_failed(str(error))
            check.abandon(error)
        except Exception as error:
            logger.exception("%s: unexpected error", check.watch.id)
            check.fail(CheckError(f"unexpected {type(error).__name__}: {error}"))
