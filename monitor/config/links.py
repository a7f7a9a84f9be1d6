"""A job's URL as a person can open it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from monitor.placeholders import Placeholders
from monitor.secrets import without_credentials


def link_to(definition: Mapping[str, Any], row: Mapping[str, str], zone: str, at: float) -> str:
    """That of its first page at the time `at`. Variables and captured values may be secrets, and stay as written."""
    pages = definition["pages"] if isinstance(definition.get("pages"), dict) else {}
    values = {"page": pages.get("start", 1), "cursor": pages.get("first_cursor", ""), **row}
    filler = Placeholders(values, datetime.fromtimestamp(at, ZoneInfo(zone)))
    return filler.fill_url(without_credentials(str(definition["url"]).strip()))
