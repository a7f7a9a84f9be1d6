"""The download handler: Scrapy's requests go out through our one guarded client."""

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from monitor.crawl.context import fetch_of
from monitor.net import robots
from monitor.net.client import HttpClient, Limits, Route


class GuardedHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._client = HttpClient()

    async def download_request(self, request: Request) -> Response:
        fetch = fetch_of(request)
        fetcher = fetch.fetcher
        max_bytes = robots.MAX_BYTES if fetch.is_robots else fetcher.max_bytes
        limits = Limits(fetcher.timeout, fetcher.connect_timeout, max_bytes, truncate=fetch.is_robots)
        route = Route(fetch.policy, fetcher.verify_tls, fetch.proxy)
        headers = [(name.decode(), values[-1].decode(errors="replace")) for name, values in request.headers.items()]
        reply = await self._client.request(request.method, request.url, headers, request.body, route, limits)
        return Response(request.url, reply.status, Headers(list(reply.raw_headers)), reply.body)

    async def close(self) -> None:
        await self._client.close()
