"""Keeping the store in step with the job files, without letting a broken edit stop what worked."""

import logging
from pathlib import Path

from monitor.checks.syncing import retire_group, sync_file
from monitor.config.job_file import JobFile
from monitor.config.loader import load_jobs
from monitor.config.mistakes import Mistake
from monitor.service.file_stamps import FileStamps, Stamp
from monitor.store import Store
from monitor.wording import counted

logger = logging.getLogger(__name__)


class Reloader:
    def __init__(self, store: Store, config: Path, *, adopt: bool = False) -> None:
        self.groups: frozenset[str] = frozenset()
        self.mistakes: list[str] = []
        self._store, self._config, self._adopt = store, config.expanduser(), adopt
        self._stamps = FileStamps(self._config)
        self._loaded: dict[Path, Stamp] | None = None
        self._last_seen: dict[Path, Stamp] | None = None

    def poll(self) -> None:
        """Waits for two looks that agree, so as not to read a file in the middle of its being saved."""
        stamps, before = self._stamps.take(), self._last_seen
        self._last_seen = stamps
        if self._loaded is None or self._loaded != stamps == before:
            self._load(set(stamps))
            self._loaded, self._adopt = stamps, False

    def _load(self, present: set[Path]) -> None:
        files = load_jobs(self._config).files
        usable = [file for file in files if file.group]
        refusals = {file.group: refusal for file in usable if (refusal := self._sync(file))}
        accepted = {file.group for file in usable if file.group and file.group not in refusals}
        sound = {_location(Path(file.path)) for file in usable if file.group in accepted}
        self.groups = frozenset(accepted | self._left_behind(accepted, set(map(_location, present)) - sound))
        self.mistakes = [str(each) for each in (*(m for file in files for m in file.mistakes), *refusals.values())]
        for mistake in self.mistakes:
            logger.error("%s", mistake)
        if self.mistakes:
            logger.warning("%s has mistakes; what they touch keeps its last good version, if any", self._config)
        else:
            logger.info("Loaded %s from %s", counted(sum(len(file.watches) for file in files), "job"), self._config)

    def _sync(self, file: JobFile) -> Mistake | None:
        assert file.group is not None
        assert file.origin is not None
        known = self._store.jobs.group(file.group)
        # Jobs are valid without a broken route, but storing them so would send their alerts nowhere.
        if known and file.origin.file in known.origins and any(_is_routing(each) for each in file.mistakes):
            return None
        # A job that seems to be gone may be the one whose name is mistyped.
        return sync_file(self._store, file, adopt=self._adopt, remove=not file.mistakes)

    def _left_behind(self, accepted: set[str], broken: set[Path]) -> set[str]:
        """Groups that these files once gave. A retired one is still served, for what it has yet to deliver."""
        left, folder = set(), self._config.resolve()
        for group in self._store.jobs.groups():
            if group.name in accepted:
                continue
            origins = list(map(Path, group.origins))
            if any(origin in broken or origin.parent in broken for origin in origins):
                left.add(group.name)
            elif origins and (origins[-1] == _location(self._config) or origins[-1].parent == folder):
                left.add(group.name)
                if stopped := retire_group(self._store, group):
                    logger.info("Stopped %s: no file has the group %r now", counted(stopped, "job"), group.name)
        return left


def _is_routing(mistake: Mistake) -> bool:
    return mistake.key.startswith(("routes", "channels"))


def _location(path: Path) -> Path:
    return path.parent.resolve() / path.name
