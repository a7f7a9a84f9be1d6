"""What an element's class and id say about it. A name is only ever a hint, which its contents must bear out."""

import re
from functools import lru_cache

from monitor.lazy_pattern import lazy_pattern

_WORDS = lazy_pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# has-sidebar and menu-open describe the page around the furniture.
_MODIFIERS = frozenset({"has", "with", "without", "no", "not", "is", "open", "enabled", "layout", "and", "tag"})
_HINTS = {
    "navigation": "nav navbar navigation navi menu menubar megamenu submenu subnav topnav breadcrumb breadcrumbs",
    "language": "lang language languages locale",
    "header": "masthead topbar",
    "footer": "footer foot colophon copyright",
    "sidebar": "sidebar sidenav",
    "related": "related recommended recommendations recommend trending popular share sharing social",
    "consent": "cookie cookies cookiebar cookiebanner cookieconsent consent gdpr cmp",
    "overlay": "banner bar popup modal dialog overlay cookiebar cookiebanner cookieconsent",
    "widget": "widget chat chatbot toast newsletter ad ads advert advertisement",
    "folded": "tab tabs tabpanel pane panel accordion collapse collapsible answer faq more details content slide",
    "count": "count counter num",
    "audience": "view views comment comments like likes read reads hits visits pv",
    "button": "btn button",
    "clock": "clock",
}
_HINTS_OF_WORD = {
    word: {hint for hint, others in _HINTS.items() if word in others.split()}
    for words in _HINTS.values()
    for word in words.split()
}
_PAGE_HEADER = lazy_pattern(r"(?:(?:site|global|top)[-_]?)?header", re.IGNORECASE)


@lru_cache(maxsize=16384)
def hints(names: str) -> frozenset[str]:
    found: set[str] = set()
    for name in names.split():
        words = [word.lower() for word in _WORDS.findall(name)]
        if ":" in name or "[" in name or not _MODIFIERS.isdisjoint(words):
            continue
        own = {hint for word in words for hint in _HINTS_OF_WORD.get(word, ())}
        found |= own
        if {"count", "audience"} <= own:
            found.add("tally")
        if _PAGE_HEADER.fullmatch(name):
            found.add("header")
    return frozenset(found)
