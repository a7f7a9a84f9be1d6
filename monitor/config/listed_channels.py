"""Each channel that job files name or use, once."""

from pathlib import Path
from typing import NamedTuple

from monitor.config.loader import Loaded
from monitor.hashing import fingerprint
from monitor.notify.routing import Definition
from monitor.store.outbox import name_of_channel


class ListedChannel(NamedTuple):
    name: str
    definition: Definition
    group: str
    base: Path


def listed_channels(loaded: Loaded) -> list[ListedChannel]:
    found: dict[str, ListedChannel] = {}
    for file in loaded.files:
        if file.group and file.origin:
            for each in (*file.channels.values(), *(each for watch in file.watches for each in watch.channels)):
                listed = ListedChannel(name_of_channel(each), each, file.group, file.origin.base)
                found.setdefault(fingerprint(file.group, each | {"kinds": None}), listed)
    return list(found.values())
