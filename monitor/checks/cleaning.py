"""Cleaning a check's reply by its job's rules."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from monitor.checks.check import Check
from monitor.checks.screening import screen
from monitor.config.watch import Watch
from monitor.detect.verdict import Reason, Verdict
from monitor.errors import ExtractError
from monitor.extract.cleaning import Cleaned, Observer, clean
from monitor.extract.content import Reply
from monitor.secrets import redact_page

T = TypeVar("T")

_HEAVY_BYTES = 300_000


async def clean_check(check: Check) -> None:
    """Fill in `cleaned`, or the verdict if the reply is the same as last time."""
    reply = check.reply
    assert reply is not None
    if check.reusable and check.reusable.reply_digest == reply.digest:
        check.verdict = Verdict(Reason.SAME)
        return
    try:
        check.cleaned = await aside_if_heavy(len(reply.body), lambda: clean_reply(check.watch, reply))
    except ExtractError:
        # "A captcha" tells the user more than "the selector matched nothing".
        check.verdict = await aside_if_heavy(len(reply.body), lambda: screen(check.watch.job, reply, None, None))
        if check.verdict is None:
            raise


def clean_reply(watch: Watch, reply: Reply, observe: Observer | None = None) -> Cleaned:
    cleaned = clean(reply, watch.job.steps, watch.job.fetcher.encoding, observe)
    content = cleaned.content
    if redact_page(content.text) == content.text:
        return cleaned
    lines = tuple(line._replace(text=redact_page(line.text), shown=redact_page(line.shown)) for line in content.lines)
    return replace(cleaned, content=replace(content, lines=lines))


async def aside_if_heavy(size: int, work: Callable[[], T]) -> T:
    """A thread keeps a huge page from stalling the other checks, and costs more than a small page does."""
    return await asyncio.to_thread(work) if size > _HEAVY_BYTES else work()
