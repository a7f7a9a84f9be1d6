"""Log lines for the commands that crawl. They report checks and mistakes themselves."""

import logging

from monitor.cli.output import err


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        err.print(self.format(record), soft_wrap=True)


def show_logs(verbose: bool) -> dict[str, object]:
    """Returns the Scrapy settings that go with it."""
    handler = _Handler(logging.DEBUG if verbose else logging.WARNING)
    if not verbose:
        handler.addFilter(
            lambda record: record.name not in ("monitor.checks.run", "monitor.checks.file_run", "monitor.crawl.launch")
        )
    logging.root.addHandler(handler)
    logging.root.setLevel(logging.DEBUG if verbose else logging.WARNING)
    return {"LOG_LEVEL": "DEBUG" if verbose else "WARNING"}
