"""What each headline of a list page is known by from one check to the next."""

import re
from collections.abc import Iterable

# These names may pick the content, so a value is a stamp only where the whole list carries the same one.
_STAMP = re.compile(r"(?<=[?&])(?:_?ts?|time|timestamp)=(1\d{9})(?:\d{3})?(?:&|(?=#|$))", re.IGNORECASE)
_FEWEST_STAMPED = 3
_QUARTER_HOUR = 900


def link_keys(links: Iterable[str]) -> dict[str, str]:
    """Each link without the time at which the page was made. A round time names a day or an issue, and stays."""
    keys = {link: link for link in links}
    stamps = [int(found[1]) for link in keys if (found := _STAMP.search(link))]
    if len(stamps) < _FEWEST_STAMPED or len(set(stamps)) > 1 or stamps[0] % _QUARTER_HOUR == 0:
        return keys
    bare = {link: re.sub(r"[?&](?=#|$)", "", _STAMP.sub("", link)) for link in keys}
    return bare if len(set(bare.values())) == len(bare) else keys
