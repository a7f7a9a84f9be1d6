"""`crawl`: visiting the pages of a site.

Each page is a target of its own, checked like any other but without events. The job's one alert is worked out
afterwards from what those targets have stored, so a kill in the middle loses no change.
"""

import asyncio
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from monitor.checks.check import Check
from monitor.checks.site_changes import SitePage, judge_site, known_pages
from monitor.config.reach import Crawl
from monitor.crawl.frontier import Frontier, Link, page_key
from monitor.crawl.trips import Trip
from monitor.detect.verdict import Reason
from monitor.errors import CheckError, ExtractError, FetchError, NoMatchError
from monitor.extract.content import Reply
from monitor.extract.links import canonical_link
from monitor.extract.page_links import page_links
from monitor.extract.sitemaps import read_sitemap
from monitor.net.failures import StatusError
from monitor.net.robots import RobotsRules

MAX_SITEMAPS = 200
_GONE = (404, 410)
_URGENT = 2001  # more than any two jobs' priorities differ by


class SiteCrawl:
    def __init__(self, trip: Trip, crawl: Crawl) -> None:
        self._trip, self._check, self._run = trip, trip.check, trip.run
        self._crawl = crawl
        self._home = trip.requests.home
        self._pages: dict[str, SitePage] = {}
        self._fetched = 0

    async def read(self) -> None:
        known = await known_pages(self._check, self._run.judge)
        frontier = Frontier(self._crawl, known or ())
        frontier.belongs(self._home)
        if self._crawl.sitemap is None:
            frontier.start_at(self._home)
        else:
            await self._read_sitemaps(frontier)
        while frontier and self._fetched < self._crawl.max_pages:
            await self._visit(frontier.pop(), frontier)
        if frontier or frontier.overflowed:
            self._incomplete(f"it stopped at max_pages ({self._crawl.max_pages:,})")
        if not any(page.error is None for page in self._pages.values()):
            errors = [page.error for page in self._pages.values()]
            raise FetchError(
                f"no page of the site could be checked: {errors[0]}" if errors else "the crawl found no page"
            )
        await self._run.thread.call(judge_site, self._check, self._pages, known, self._run.store)

    async def _visit(self, link: Link, frontier: Frontier) -> None:
        self._fetched += 1
        is_start = self._fetched == 1 and self._crawl.sitemap is None
        page = await self._trip.see_through(await self._page_check(link))
        assert page.verdict is not None
        failed = page.verdict.reason.is_failure
        # A page that never had the selected part, such as an index, isn't watched. It still leads on.
        only_leads_on = isinstance(page.error, NoMatchError) and page.verdict.reason is Reason.ERROR and not page.seen
        if is_start and failed and not only_leads_on:
            raise (
                FetchError(page.verdict.detail) if page.verdict.reason is Reason.SUSPECT else page.error or CheckError()
            )
        if page.verdict.reason is Reason.REFUSED:
            return
        if not only_leads_on:
            self._pages[page_key(link.url)] = SitePage(link.url, link.title, page.verdict.detail if failed else None)
        if link.depth < self._crawl.link_depth:
            await self._follow_links(link, page, frontier, is_start)

    async def _page_check(self, link: Link) -> Check:
        watch = self._check.watch.for_page(page_key(link.url), link.url, 0 if link.is_ordinary else _URGENT)
        stored = await self._run.thread.call(self._run.store.targets.get, [watch.key])
        return Check(watch, stored.get(watch.key) or watch.new_target())

    async def _follow_links(self, link: Link, page: Check, frontier: Frontier, is_start: bool) -> None:
        assert page.verdict is not None
        if isinstance(page.error, StatusError) and page.error.status in _GONE:
            return
        reply = await self._run.judge.stored_reply(page) if page.verdict.reason is Reason.NOT_MODIFIED else page.reply
        if reply is None or page.verdict.reason is Reason.SUSPECT:
            self._incomplete(f"the links of {link.url} could not be read")
            return
        if is_start:
            frontier.belongs(reply.url)
        try:
            frontier.offer(await asyncio.to_thread(page_links, reply, page.watch.job.fetcher.encoding), link.depth + 1)
        except ExtractError as error:
            self._incomplete(f"the links of {link.url} could not be read: {error}")

    async def _read_sitemaps(self, frontier: Frontier) -> None:
        waiting = list(self._crawl.sitemap or await self._find_sitemaps())
        failures = []
        for position, url in enumerate(waiting):
            if position >= MAX_SITEMAPS:
                self._incomplete(f"the site has more than {MAX_SITEMAPS} sitemaps")
                break
            try:
                sitemap = await asyncio.to_thread(read_sitemap, await self._file(url))
            except CheckError as error:
                failures.append(error)
                error.args = (f"the sitemap {url}: {error}",)
                self._incomplete(str(error))
                continue
            waiting += [each for each in dict.fromkeys(sitemap.sitemaps[: MAX_SITEMAPS + 1]) if each not in waiting]
            newest_first = sorted(sitemap.pages, key=lambda page: page.lastmod or "", reverse=True)
            frontier.offer(((page.url, page.title or "") for page in newest_first), 0)
        if failures and not frontier:
            raise failures[0]

    async def _find_sitemaps(self) -> list[str]:
        if urlsplit(self._home).path.lower().endswith((".xml", ".xml.gz", ".txt")):
            return [self._home]
        with suppress(CheckError):
            rules = RobotsRules.from_bytes((await self._file(urljoin(self._home, "/robots.txt"))).body)
            if named := [url for each in rules.sitemaps if (url := canonical_link(each, self._home))]:
                return named
        return [urljoin(self._home, "/sitemap.xml")]

    async def _file(self, url: str) -> Reply:
        return await self._trip.reply(self._trip.requests.file(url))

    def _incomplete(self, why: str) -> None:
        if self._check.complete:
            self._check.warnings.append(f"the crawl is incomplete, so no page is reported as removed: {why}")
        self._check.complete = False
