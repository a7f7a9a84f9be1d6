"""Whether a reply is the page that its job watches, or something that stands in its way."""

from contextlib import suppress

from monitor.config.job import Job
from monitor.detect.suspects import Suspicion, own_marker, suspicion
from monitor.detect.verdict import HeldBack, Reason, Verdict
from monitor.errors import ExtractError
from monitor.extract.bundles import unbundle
from monitor.extract.cleaning import Rules, clean
from monitor.extract.content import Content, Reply
from monitor.extract.records.spec import AutoItems
from monitor.extract.regions import is_furniture
from monitor.secrets import redact

_SHORT_LIST = 10


def screen(job: Job, reply: Reply, content: Content | None, before: Content | None) -> Verdict | None:
    """The verdict on a suspect reply; None for a sound one. `content` is None if the job's selector found nothing."""
    found = None
    if job.auto and reply.status < 300:  # any other status got here because the job accepts it
        with suppress(ExtractError):
            found = _suspicion(job, reply, content, before)
    if found is None:
        return None
    detail = redact(found.detail)
    advice = "" if found.rule == "suspect" else f" (rule {found.rule})"
    return Verdict(Reason.SUSPECT, detail + advice, held_back=(HeldBack(found.rule, "", detail),))


def screen_list(job: Job, reply: Reply, content: Content) -> Verdict | None:
    """A captcha may read as an empty list, or as a short one of its own links. An empty reply is the job's affair."""
    is_doubtful = not content.lines or (isinstance(job.items, AutoItems) and len(content.lines) < _SHORT_LIST)
    if not is_doubtful and not (job.auto and job.auto.suspect):
        return None
    verdict = screen(job, unbundle(reply)[0], None, None)
    return verdict if verdict and verdict.held_back[0].rule != "empty" else None


def _suspicion(job: Job, reply: Reply, content: Content | None, before: Content | None) -> Suspicion | None:
    assert job.auto is not None
    markers, off = job.auto.suspect, job.auto.disable
    source = reply.body.decode("latin-1")  # only its tags are read
    if job.steps and content and content.lines and not markers and not suspicion(content, source, before, off):
        return None  # which spares reading the whole page
    page = content if content and not job.steps else clean(reply, Rules(encoding=job.fetcher.encoding)).content
    if marked := own_marker(page, markers):
        return marked
    if job.steps and content and content.lines:
        if not _is_all_of(page, content):  # the page still has the watched part, and more
            return None
        off = (*off, "empty")
    elif job.steps:  # an optional part may be absent from a page without text, and a missing one has its own error
        off, before = (off if content and before and before.lines else (*off, "empty")), None
    return suspicion(page, source, before, off)


def _is_all_of(page: Content, content: Content) -> bool:
    selected = {line.text for line in content.lines}
    return all(line.text in selected for line in page.lines if not is_furniture(line))
