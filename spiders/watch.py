"""`scrapy crawl watch -a jobs=FILE`: an errand for each check, which puts out its requests and then one item."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Spider, signals
from scrapy.crawler import Crawler

from monitor.checks.check import Check
from monitor.checks.run import Run
from monitor.crawl.errands import Errand, Errands, Output
from monitor.crawl.launch import begin_run, order_from, redact_logs
from monitor.crawl.visits import Visitor
from monitor.errors import StoreError


class WatchSpider(Spider):
    name = "watch"
    run: Run
    errands: Errands

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, run: Run | None = None, **arguments: str) -> Self:
        spider = super().from_crawler(crawler)
        spider.run = run or begin_run(order_from(arguments), crawler.settings)
        spider.errands = Errands()
        for signal in (signals.item_dropped, signals.item_error):
            crawler.signals.connect(spider._abandon, signal)
        return spider

    async def start(self) -> AsyncIterator[Output]:
        redact_logs()
        self.errands.keep_open_for(self._begin_checks())
        async for output in self.errands.outputs():
            yield output

    async def closed(self, reason: str) -> None:
        await self.errands.cancel()
        await self.run.close()

    async def _begin_checks(self) -> None:
        visitor = Visitor(self.run)
        try:
            async for check in self.run.checks(getattr(self.crawler.engine.scheduler, "queue", None)):
                self.errands.begin(partial(self._see_through, visitor, check))
        except StoreError as error:
            self.run.break_down(str(error))
        except Exception:
            self.run.break_down("an unexpected error stopped the checks")
            raise

    async def _see_through(self, visitor: Visitor, check: Check, errand: Errand) -> None:
        self.run.ended(await visitor.see_through(errand, check))

    def _abandon(self, item: Any) -> None:
        """Somebody else's pipeline may drop an item, and its errand must not wait for ever."""
        if visit := ItemAdapter(item).get("visit"):
            visit.end()
