"""What the ways of fetching for a check have in common."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from scrapy import Request

from monitor.checks.check import Check
from monitor.checks.run import Run
from monitor.crawl.context import fetch_of
from monitor.crawl.errands import Errand
from monitor.crawl.replies import is_not_modified, reply_from
from monitor.crawl.requests import Requests
from monitor.detect.verdict import Reason, Verdict
from monitor.extract.content import Reply


@dataclass
class Trip:
    check: Check
    run: Run
    errand: Errand
    requests: Requests
    see_through: Callable[[Check], Awaitable[Check]]  # takes another check all the way through the pipelines
    pause: float = 0  # before the first request

    async def reply(self, request: Request) -> Reply:
        """Raises CheckError."""
        return reply_from(fetch_of(request), await self.errand.download(self._postponed(request)))

    async def fetch_one(self, request: Request) -> None:
        """As the check's whole reply, so a 304 will do."""
        response, fetch = await self.errand.download(self._postponed(request)), fetch_of(request)
        if is_not_modified(fetch, response):
            self.check.verdict = Verdict(Reason.NOT_MODIFIED)
        else:
            self.check.reply = reply_from(fetch, response)

    def _postponed(self, request: Request) -> Request:
        if self.pause:
            fetch_of(request).not_before, self.pause = time.monotonic() + self.pause, 0
        return request
