"""One check, from its first request until the pipelines have finished with it."""

import asyncio
import logging
import time
from dataclasses import dataclass, field

from scrapy import Request

from monitor.checks.check import Check
from monitor.checks.run import Run
from monitor.crawl.context import fetch_of
from monitor.crawl.errands import Errand
from monitor.crawl.login import open_session
from monitor.crawl.replies import is_not_modified, reply_from
from monitor.crawl.requests import Requests
from monitor.crawl.sessions import Session, Sessions
from monitor.detect.verdict import Reason, Verdict
from monitor.errors import CheckError, FetchError, StoreError
from monitor.net.failures import StatusError

logger = logging.getLogger(__name__)

_NOT_ABOUT_THE_SESSION = (404, 408, 410, 429)


@dataclass(frozen=True)
class Again:
    """Fetch the page again, for this check, after this pause."""

    check: Check
    pause: float = 0


@dataclass(eq=False, repr=False)
class Visit:
    """What an item carries through the pipelines."""

    check: Check
    session: Session | None = None
    had_old_session: bool = False
    turned_away: bool = False  # by a status such as 401
    ended: asyncio.Future[Again | None] = field(default_factory=asyncio.Future)

    def end(self, again: Again | None = None) -> None:
        if not self.ended.done():
            self.ended.set_result(again)

    @property
    def may_need_login(self) -> bool:
        """A login wall can take any form, so whatever failed after the server answered is worth one new login."""
        verdict = self.check.verdict
        failed = verdict is not None and verdict.reason.is_failure
        return failed and self.had_old_session and (self.turned_away or self.check.reply is not None)


class Visitor:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._sessions = Sessions(run.thread)

    async def see_through(self, errand: Errand, check: Check) -> None:
        again: Again | None = Again(check)
        session = None
        while again:
            visit = Visit(again.check, session)
            await self._fetch_or_fail(errand, visit, again.pause)
            errand.put_out({"visit": visit})
            again, session = await visit.ended, visit.session

    async def _fetch_or_fail(self, errand: Errand, visit: Visit, pause: float) -> None:
        check = visit.check
        try:
            visit.session = session = visit.session or await self._sessions.of(check.watch)
            try:
                await self._fetch(errand, visit, session, pause)
            finally:
                await self._sessions.save(check.watch, session)
        except CheckError as error:
            status = error.status if isinstance(error, StatusError) else 0
            visit.turned_away = 400 <= status < 500 and status not in _NOT_ABOUT_THE_SESSION
            check.fail(error)
        except StoreError as error:
            self._run.break_down(str(error))
            check.fail(CheckError(str(error)))
        except Exception as error:
            logger.exception("%s: unexpected error", check.watch.id)
            check.fail(CheckError(f"unexpected {type(error).__name__}: {error}"))

    async def _fetch(self, errand: Errand, visit: Visit, session: Session, pause: float) -> None:
        check, fetcher = visit.check, visit.check.watch.job.fetcher
        requests = Requests(check, session, self._run.options.allow_networks)
        if not session.is_open:
            await open_session(errand, session, requests, fetcher)
        visit.had_old_session = bool(fetcher.before) and not session.opened_now
        urls = (check.watch.job.url, *fetcher.fallback_urls)
        for number, url in enumerate(urls, start=1):
            try:
                await _fetch_page(errand, check, _postponed(requests.page(url, revalidates=True), pause))
                return
            except FetchError as error:
                if number == len(urls):
                    raise
                check.warnings.append(f"{url} failed ({error}), so fallback URL {number} was tried")


async def _fetch_page(errand: Errand, check: Check, request: Request) -> None:
    response, fetch = await errand.download(request), fetch_of(request)
    if is_not_modified(fetch, response):
        check.verdict = Verdict(Reason.NOT_MODIFIED)
    else:
        check.reply = reply_from(fetch, response)


def _postponed(request: Request, pause: float) -> Request:
    fetch_of(request).not_before = time.monotonic() + pause if pause else 0
    return request
