"""How Scrapy's components find the run and the check that they are working for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler

from monitor.checks.check import Check
from monitor.checks.run import Run
from monitor.config.fetcher import Fetcher
from monitor.net.policy import AddressPolicy

if TYPE_CHECKING:
    from scrapy.http.cookies import CookieJar

FETCH = "pagewarden_fetch"


@dataclass(eq=False, repr=False)
class Fetch:
    """One URL being fetched for a check, through its retries and redirects. It travels in the request's meta."""

    check: Check
    policy: AddressPolicy
    url: str  # the first one asked for
    fallbacks_used: int = 0
    is_robots: bool = False

    retries: int = 0
    redirects: int = 0
    proxy_switches: int = 0
    proxy: str | None = None
    cookies: "CookieJar | None" = None
    conditional: bool = False  # the request in flight carries stored validators
    crawl_delay: float = 0
    not_before: float = 0  # by the event loop's clock
    sent: bool = False  # the request in flight has reached the network

    @property
    def fetcher(self) -> Fetcher:
        return self.check.watch.job.fetcher


def fetch_of(request: Request) -> Fetch:
    fetch: Fetch = request.meta[FETCH]
    return fetch


class Component:
    """The base of the middlewares and pipelines."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.run: Run = crawler.spider.run  # type: ignore[union-attr]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def count(self, name: str) -> None:
        self.crawler.stats.inc_value(f"pagewarden/{name}")
