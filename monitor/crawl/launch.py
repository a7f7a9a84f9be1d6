"""Running the watch spider in this process."""

import logging
from collections.abc import Mapping

from scrapy.crawler import AsyncCrawlerProcess, CrawlerProcessBase
from scrapy.settings import Settings

from monitor.checks.report import Report
from monitor.checks.run import Order, Run
from monitor.config.mistakes import Mistake
from monitor.errors import StoreError, UsageError
from monitor.options import Options
from monitor.secrets import RedactingFilter
from monitor.wording import unknown

logger = logging.getLogger(__name__)

_ARGUMENTS = ("jobs", "due", "only", "adopt")
_SWITCH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, "": False}


def run_order(order: Order, overrides: Mapping[str, object]) -> Report:
    """For the command line, which works from any directory and does its own printing."""
    settings = Settings()
    settings.setmodule("monitor.settings", priority="project")
    settings.setdict({"LOG_INSTALL_ROOT_HANDLER": False, **overrides}, priority="cmdline")
    return crawl_to_end(AsyncCrawlerProcess(settings), order)


def crawl_to_end(process: CrawlerProcessBase, order: Order | Mapping[str, str]) -> Report:
    """`order` may also be the `-a` arguments."""
    crawler = process.create_crawler("watch")
    _tidy_logging(process.settings)
    try:
        run = Run(order if isinstance(order, Order) else order_from(order), Options.read(crawler.settings))
    except UsageError as error:
        logger.error("%s", error)
        return Report(mistakes=[Mistake("", None, "", str(error))])
    except StoreError as error:
        logger.error("%s", error)
        return Report(breakdowns=[str(error)])
    process.crawl(crawler, run=run)
    process.start()
    if not run.closed:
        run.break_down("the crawl stopped before its end")
    return run.report


def order_from(arguments: Mapping[str, str]) -> Order:
    """scrapyd adds arguments of its own, which start with an underscore."""
    for name in arguments:
        if name not in _ARGUMENTS and not name.startswith("_"):
            raise UsageError(unknown("argument", name, _ARGUMENTS))
    if not arguments.get("jobs"):
        raise UsageError("name the job file or folder: scrapy crawl watch -a jobs=FILE")
    only = arguments.get("only", "")
    return Order(arguments["jobs"], due=_switch(arguments, "due"), only=only, adopt=_switch(arguments, "adopt"))


def redact_logs() -> None:
    """Scrapy replaces its log handler as a crawl starts, so this is needed again then."""
    for handler in logging.root.handlers:
        if not any(isinstance(each, RedactingFilter) for each in handler.filters):
            handler.addFilter(RedactingFilter())


def _switch(arguments: Mapping[str, str], name: str) -> bool:
    value = arguments.get(name, "").lower()
    if value not in _SWITCH:
        raise UsageError(f"-a {name} takes 1 or 0, not {value!r}")
    return _SWITCH[value]


def _tidy_logging(settings: Settings) -> None:
    """At INFO Scrapy lists its components and settings, which would bury the lines about the jobs."""
    redact_logs()
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)  # what it can't read is reported with the entry
    logging.getLogger("pymongo").setLevel(logging.WARNING)  # at DEBUG it formats every command
    if settings["LOG_LEVEL"] not in ("DEBUG", logging.DEBUG):
        logging.getLogger("scrapy").setLevel(logging.WARNING)
        logging.getLogger("monitor").setLevel(logging.INFO)
