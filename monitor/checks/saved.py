"""Past replies to replay a job over: those in the store, or files in a folder."""

import gzip
import mimetypes
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from monitor.config.watch import Watch
from monitor.errors import UsageError
from monitor.extract.content import Reply
from monitor.store import Store


@dataclass(frozen=True)
class SavedReply:
    read: Callable[[], Reply]
    name: str = ""  # of its file
    at: float = 0  # when it was stored


def stored_replies(store: Store, watch: Watch) -> list[SavedReply]:
    """Oldest first."""
    target = store.targets.get([watch.key]).get(watch.key)
    blobs = [(kept.at, store.targets.blob(target, kept.blob)) for kept in target.replies] if target else []
    if not (saved := [SavedReply(partial(Reply.from_bytes, blob), at=at) for at, blob in blobs if blob]):
        raise UsageError(f"the store has no replies for {watch.id!r} yet; run the job, or give --from a folder")
    return saved


def replies_in_folder(folder: Path, watch: Watch) -> list[SavedReply]:
    """In the order of their names, with 2 before 10. Only the commonest kind of file counts, so notes can stay."""
    try:
        files = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")]
    except OSError as error:
        raise UsageError(f"the folder {folder} cannot be read: {error.strerror}") from None
    if not files:
        raise UsageError(f"the folder {folder} holds no saved versions")
    files.sort(key=_natural_order)
    kinds = list(map(_media_type, files))
    commonest = max(dict.fromkeys(kinds), key=kinds.count)
    return [SavedReply(partial(_read, path, watch), path.name) for path in files if _media_type(path) == commonest]


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]


def _media_type(path: Path) -> str:
    return mimetypes.guess_type(path.name)[0] or ""


def _read(path: Path, watch: Watch) -> Reply:
    limit = watch.job.fetcher.max_bytes
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            body = stream.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"{path} cannot be read: {error}") from None
    if len(body) > limit:
        raise UsageError(f"{path} is larger than the job's max_bytes of {limit:,}")
    return Reply(watch.job.url, 200, _media_type(path), body)
