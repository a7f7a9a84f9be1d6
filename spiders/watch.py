"""`scrapy crawl watch -a jobs=FILE`: an errand for each check, which puts out its requests and then one item."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Spider, signals
from scrapy.crawler import Crawler

from monitor.checks.run import Run
from monitor.crawl.errands import Errands, Output
from monitor.crawl.launch import order_from, redact_logs
from monitor.crawl.visits import Visitor
from monitor.errors import StoreError
from monitor.options import Options


class WatchSpider(Spider):
    name = "watch"
    run: Run
    errands: Errands

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, run: Run | None = None, **arguments: str) -> Self:
        spider = super().from_crawler(crawler)
        spider.run = run or Run(order_from(arguments), Options.read(crawler.settings))
        spider.errands = Errands()
        for signal in (signals.item_dropped, signals.item_error):
            crawler.signals.connect(spider._abandon, signal)
        return spider

    async def start(self) -> AsyncIterator[Output]:
        redact_logs()
        visitor = Visitor(self.run)
        try:
            async for check in self.run.checks():
                self.errands.begin(partial(visitor.see_through, check=check))
        except StoreError as error:
            self.run.break_down(str(error))
        async for output in self.errands.outputs():
            yield output

    async def closed(self, reason: str) -> None:
        await self.errands.cancel()
        await self.run.close()

    def _abandon(self, item: Any) -> None:
        """Somebody else's pipeline may drop an item, and its errand must not wait for ever."""
        if visit := ItemAdapter(item).get("visit"):
            visit.end()
