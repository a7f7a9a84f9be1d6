"""`scrapy crawl watch -a jobs=FILE`: one request for each check, and one item for however that request ends."""

import logging
from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from monitor.checks.check import Check
from monitor.checks.run import Run
from monitor.crawl.context import Fetch, fetch_of
from monitor.crawl.launch import order_from, redact_logs
from monitor.crawl.replies import take_reply
from monitor.crawl.requests import page_request
from monitor.errors import CheckError, FetchError, StoreError
from monitor.options import Options
from monitor.secrets import redact

logger = logging.getLogger(__name__)

Output = list[Request | dict[str, Check]]


class WatchSpider(Spider):
    name = "watch"
    run: Run

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, run: Run | None = None, **arguments: str) -> Self:
        spider = super().from_crawler(crawler)
        spider.run = run or Run(order_from(arguments), Options.read(crawler.settings))
        return spider

    async def start(self) -> AsyncIterator[Request]:
        redact_logs()
        try:
            async for check in self.run.checks():
                yield page_request(self, check)
        except StoreError as error:
            self.run.break_down(str(error))

    def parse(self, response: Response, **kwargs: Any) -> Output:
        assert response.request is not None
        fetch = fetch_of(response.request)
        try:
            take_reply(fetch, response)
        except FetchError as error:
            return self._fall_back(fetch, error)
        return [{"check": fetch.check}]

    def failed(self, failure: Failure) -> Output:
        error = failure.value
        if not isinstance(error, CheckError):
            logger.error("Unexpected error in a download", exc_info=error)
            error = CheckError(f"unexpected {type(error).__name__}: {error}")
        return self._fall_back(fetch_of(failure.request), error)  # type: ignore[attr-defined]

    async def closed(self, reason: str) -> None:
        await self.run.close()

    def _fall_back(self, fetch: Fetch, error: CheckError) -> Output:
        check, used = fetch.check, fetch.fallbacks_used
        if used < len(fetch.fetcher.fallback_urls):
            check.warnings.append(redact(f"{fetch.url} failed ({error}), so fallback URL {used + 1} was tried"))
            return [page_request(self, check, fallbacks_used=used + 1)]
        check.fail(error)
        return [{"check": check}]
