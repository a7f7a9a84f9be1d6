"""`pagewarden notify-test`"""

import asyncio
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple
from uuid import uuid4

import typer

from monitor.checks.report import ExitStatus
from monitor.cli.output import AsJson, complain, print_json, print_table
from monitor.config.loader import Loaded, load_jobs
from monitor.errors import UsageError
from monitor.events import Event, timestamp
from monitor.hashing import fingerprint
from monitor.notify.channels import DeliveryError, Surroundings
from monitor.notify.routing import Definition, resolve
from monitor.notify.sending import attempt
from monitor.options import Options
from monitor.wording import unknown


class _Candidate(NamedTuple):
    name: str
    definition: Definition
    group: str
    base: Path


def notify_test(
    config: Annotated[str, typer.Option("--config", "-c", metavar="FILE", help="A job file, or a folder of them.")],
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[CHANNEL]...", help="Names or types. Defaults to every channel.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Send a sample alert through a job file's channels, at once. Stores nothing."""
    loaded = load_jobs(config)
    for mistake in loaded.mistakes:
        complain(str(mistake))
    chosen = _choose(_candidates(loaded), names or [])
    errors = asyncio.run(_try_all(chosen, as_json))
    results = [(each.name, each.definition["type"], error) for each, error in zip(chosen, errors, strict=True)]
    if as_json:
        print_json(
            [{"channel": name, "type": kind, "sent": not error, "error": error} for name, kind, error in results]
        )
    elif results:
        print_table(("Channel", "Type", "Result"), ((name, kind, error or "sent") for name, kind, error in results))
    failed = ExitStatus.SOME_FAILED if any(errors) else ExitStatus.OK
    raise typer.Exit(ExitStatus.MISTAKE if loaded.mistakes else failed)


def _candidates(loaded: Loaded) -> list[_Candidate]:
    found: dict[str, _Candidate] = {}
    for file in loaded.files:
        if file.group and file.origin:
            for each in (*file.channels.values(), *(each for watch in file.watches for each in watch.channels)):
                candidate = _Candidate(str(each.get("name") or each["type"]), each, file.group, file.origin.base)
                found.setdefault(fingerprint(file.group, each | {"kinds": None}), candidate)
    return list(found.values())


def _choose(candidates: list[_Candidate], names: list[str]) -> list[_Candidate]:
    """A name wins over a type that is spelt the same."""
    chosen = []
    for name in dict.fromkeys(names):
        named = [each for each in candidates if each.name == name]
        if not (matching := named or [each for each in candidates if each.definition["type"] == name]):
            raise UsageError(unknown("channel", name, {each.name for each in candidates}))
        chosen += matching
    return chosen if names else candidates


async def _try_all(candidates: list[_Candidate], as_json: bool) -> list[str | None]:
    from monitor.net.client import HttpClient

    surroundings = Surroundings(HttpClient(), sys.stderr if as_json else sys.stdout, language=Options.read().language)
    try:
        return await asyncio.gather(*(_try(each, surroundings) for each in candidates))
    finally:
        await surroundings.close()


async def _try(candidate: _Candidate, surroundings: Surroundings) -> str | None:
    try:
        await attempt(
            resolve(candidate.definition), _sample(candidate.group), replace(surroundings, base=candidate.base)
        )
    except DeliveryError as error:
        return str(error)
    return None


def _sample(group: str) -> Event:
    old, new = "Sample price: 20", "Sample price: 18"
    return Event(
        id=uuid4().hex,
        kind="changed",
        group=group,
        job="notify-test",
        name="Pagewarden test",
        url="https://example.com/",
        tags=["test"],
        at=timestamp(time.time()),
        summary="Sample price: [20 → 18]",
        added=[new],
        removed=[old],
        diff=f"--- before\n+++ after\n@@ -1 +1 @@\n-{old}\n+{new}",
    )
