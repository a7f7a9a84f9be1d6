"""Mistakes that lie between a job's keys rather than in one of them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from monitor.detect.records import check_columns, named_fields
from monitor.errors import CheckError
from monitor.model import Location
from monitor.placeholders import CLOCK_NAMES, names_in
from monitor.wording import unknown

if TYPE_CHECKING:
    from monitor.config.job import Job

Problem = tuple[Location, str]

_ADDED_FIELDS = ("analysis", "article")


def incoherences(job: "Job") -> list[Problem]:
    return [*_combinations(job), *_placeholders(job), *_paging(job), *_conditions(job)]


def _combinations(job: "Job") -> Iterator[Problem]:
    for key in ("when", "pages", "follow"):
        if getattr(job, key) and job.items is None:
            yield (key,), "this works on entries, so the job needs `items`"
    if job.crawl and job.items:
        yield ("crawl",), "a job is either a site (`crawl`) or a list (`items`)"
    if job.follow and job.items and "link" not in (job.items.field_names() or ("link",)):
        yield ("follow",), "the entries need a field named `link`"


def _placeholders(job: "Job") -> Iterator[Problem]:
    """Only in the URL: in a body, a word in braces may well be meant as it stands."""
    columns = list(job.for_each[0]) if job.for_each else []
    captured = [name for step in job.fetcher.before for name in step.capture]
    paging = ("page", "cursor") if job.pages else ()
    known = {*CLOCK_NAMES, *columns, *captured, *paging}
    for name in names_in(job.url):
        if name not in known:
            needs_pages = name in ("page", "cursor")
            yield ("url",), f"{{{name}}} needs `pages`" if needs_pages else unknown("placeholder", name, known)
    for name in {*CLOCK_NAMES, *paging}.intersection(columns):
        yield ("for_each",), f"a column cannot be named {name}, which is a placeholder already"


def _paging(job: "Job") -> Iterator[Problem]:
    if job.pages and not job.pages.next:
        needed = "cursor" if job.pages.cursor else "page"
        if needed not in job.request_placeholders:
            yield ("pages",), f"put {{{needed}}} in the URL or body, or name the link to the next page in `next`"


def _conditions(job: "Job") -> Iterator[Problem]:
    if job.items and (names := job.items.field_names()):
        for path in sorted(named_fields(job.when)):
            if path not in names and path.partition(".")[0] not in _ADDED_FIELDS:
                yield ("when",), unknown("field", path, names)
    for row in job.for_each or ({},):
        try:
            check_columns(job.when, row)
        except CheckError as error:
            yield ("when",), str(error)
            return
