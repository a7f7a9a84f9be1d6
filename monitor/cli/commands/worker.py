"""`pagewarden worker`"""

from pathlib import Path
from typing import Annotated

import typer

from monitor.errors import UsageError
from monitor.options import Options


def worker(
    group: Annotated[list[str] | None, typer.Option(help="Only this group; may be repeated. All by default.")] = None,
    schedule: Annotated[bool, typer.Option("--schedule", help="Also queue the checks that come due.")] = False,
    base: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where the jobs' modules and files are on this machine.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log every request.")] = False,
) -> None:
    """Be a node of the cluster: take checks from the queue in Redis until stopped."""
    from monitor.crawl.launch import run_worker
    from monitor.service.runs import Duty

    if not (schedule or Options.read().redis_url):
        raise UsageError("set PAGEWARDEN_REDIS_URL to the cluster's Redis; on one machine, use `pagewarden serve`")
    duty = Duty(group or (), schedule, base and base.resolve())
    raise typer.Exit(run_worker(duty, {"LOG_LEVEL": "DEBUG" if verbose else "INFO"}).exit_status)
