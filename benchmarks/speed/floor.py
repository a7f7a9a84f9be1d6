"""The floor: a Scrapy spider that downloads the pages and does nothing with them."""

from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import scrapy


class Floor(scrapy.Spider):
    name = "floor"
    handle_httpstatus_list = (304,)
    pages: str  # a file with a URL and an ETag on each line

    async def start(self) -> AsyncIterator[scrapy.Request]:
        for line in Path(self.pages).read_text().splitlines():  # noqa: ASYNC240
            url, etag = line.split()
            yield scrapy.Request(url, headers={"If-None-Match": etag}, dont_filter=True)

    def parse(self, response: Any, **_: Any) -> None:
        pass
