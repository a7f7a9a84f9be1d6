"""A valid job together with where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from monitor.config.job import Job
from monitor.extract.cleaning import EXTRACTION_VERSION
from monitor.hashing import fingerprint
from monitor.notify.routing import TERMINAL, Audience, Outlet
from monitor.secrets import without_credentials
from monitor.store.state import target_key


@dataclass(frozen=True)
class Origin:
    file: str
    base: Path  # where relative paths and custom modules are looked for
    allow_networks: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Watch:
    """Names and fingerprints come from `definition`, so they hold no secret and outlast a rotated token."""

    group: str
    job: Job  # with ${VAR} expanded
    definition: dict[str, Any]  # without
    origin: Origin

    @cached_property
    def id(self) -> str:
        return job_id(self.definition)

    @cached_property
    def key(self) -> str:
        return target_key(self.group, self.id)

    @property
    def name(self) -> str:
        return _first_text(self.definition, "name", "id", "url")

    @property
    def url(self) -> str:
        """For showing."""
        return _first_text(self.definition, "url")

    @property
    def channels(self) -> list[dict[str, Any]]:
        return self.definition.get("notifier") or [TERMINAL]

    @cached_property
    def audience(self) -> Audience:
        outlets = list(map(Outlet, self.definition.get("notifier", ()), self.job.notifier))
        return Audience(outlets, str(self.origin.base), self.job.timezone)

    @cached_property
    def revision(self) -> str:
        return fingerprint(self.definition, self.origin.allow_networks)

    @cached_property
    def request(self) -> str:
        """When this changes, the job asks for something else and needs a new baseline."""
        fetcher = self.definition.get("fetcher", {})
        bodies = [fetcher.get(key) for key in ("body", "form", "json")]
        return fingerprint(self.url, self.job.fetcher.http_method, bodies)

    @cached_property
    def rules(self) -> str:
        """When this changes, the same reply may give other content."""
        written = [self.definition.get(key) for key in ("select", "processor")]
        revisions = [step.revision() for step in self.job.processor]
        return fingerprint(EXTRACTION_VERSION, written, revisions, self.job.fetcher.encoding)


def job_id(definition: Mapping[str, Any]) -> str:
    return _first_text(definition, "id", "name", "url")


def _first_text(definition: Mapping[str, Any], *keys: str) -> str:
    value = next((definition[key] for key in keys if definition.get(key) is not None), "")
    return without_credentials(str(value).strip())
