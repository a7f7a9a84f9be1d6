"""A watch together with the tags and global settings that it inherits from."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from monitor.importers.changedetection.datastore import Datastore
from monitor.importers.settings import Settings


@dataclass
class Watch:
    uuid: str
    own: Settings
    datastore: Datastore

    @cached_property
    def tags(self) -> list[Settings]:
        listed, url = self.own.texts("tags"), self.own.text("url").lower()
        return [tag for uuid, tag in self.datastore.tags.items() if uuid in listed or _claims(tag, url)]

    def rules(self, key: str) -> list[str]:
        """Those of the watch, its tags and the global settings add up."""
        found = [rule for holder in (self.own, *self.tags) for rule in holder.texts(key)]
        return list(dict.fromkeys(rule.strip() for rule in found + self.datastore.application.texts(f"global_{key}")))

    def notifying(self, key: str) -> Settings:
        """The nearest that sets a notification's `key`."""
        holders = (self.own, *(tag for tag in self.tags if not tag.flag("notification_muted")))
        return next((holder for holder in holders if holder.get(key)), self.datastore.application)


def _claims(tag: Settings, url: str) -> bool:
    pattern = tag.text("url_match_pattern").strip().lower()
    return fnmatchcase(url, pattern) if any(sign in pattern for sign in "*?[") else bool(pattern) and pattern in url
