"""Finding the headlines of a page without selectors.

Links at the same place in the tree form a list. Each list is judged by itself rather than against the others, as far
as can be, because a contest that a different list wins tomorrow would report all of that list as new.
"""

import re
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from lxml import etree

from monitor.extract.links import base_of, canonical_link
from monitor.extract.parsing import Element
from monitor.extract.plain_text import one_line
from monitor.extract.records.entry import Entry
from monitor.extract.records.headlines import DATE, HEADINGS, Headline, title_of, width
from monitor.extract.records.limits import check_count

_HEADLINE_WIDTH = 22
_FURNITURE_ROLES = ("navigation", "contentinfo", "banner", "complementary", "menu", "dialog")
_FURNITURE_NAME = re.compile(
    r"(?<![a-z])(?:(?:sub|top|main|site)?(?:nav|menu)(?:bar|igation)?|foot(?:er)?|breadcrumbs?|pager|pagination|"
    r"copyright|sidebar|ads?|advert\w*|sponsored|promo|cookies?|consent|friend_?links?)(?![a-z])"
)


@dataclass
class _List:
    headlines: list[Headline]
    dated: int = 0

    @cached_property
    def titles(self) -> set[str]:
        return {headline.title for headline in self.headlines}

    @property
    def is_dated(self) -> bool:
        return self.dated >= 0.7 * len(self.headlines)

    @cached_property
    def weight(self) -> int:
        return sum(min(width(title), 80) for title in self.titles) * (3 if self.is_dated else 1)

    @property
    def reads_like_news(self) -> bool:
        if median(map(width, self.titles)) < _HEADLINE_WIDTH:
            return False
        return len(self.titles) >= 3 or self.is_dated or _is_featured(self.headlines[0].anchor)


def read_list(roots: list[Element], url: str) -> list[Entry]:
    headlines: list[Headline] = []
    for root in roots:
        headlines += _headlines(deepcopy(root), base_of(root, url), canonical_link(url, url))  # titles are cut in place
    chosen = [headline for each in _chosen(_lists(_outside_furniture(headlines))) for headline in each.headlines]
    # A page may link one story twice. The heaviest list names it.
    titles = {headline.link: headline.title for headline in reversed(chosen)}
    anchors = {headline.anchor for headline in chosen}
    entries: dict[str, Entry] = {}
    for anchor, title, link in headlines:
        if anchor in anchors:
            entries.setdefault(
                link or title, Entry(link or title, {"title": titles[link] if link else title, "link": link})
            )
    return list(entries.values())


def _headlines(root: Element, base: str, own_link: str | None) -> list[Headline]:
    anchors = list(root.iter("a"))
    check_count(len(anchors), "links")
    found = []
    for anchor in anchors:
        href = anchor.get("href", "").strip()
        link = None if href.startswith("#") and not href.startswith(("#/", "#!")) else canonical_link(href, base)
        if DATE.search("".join(anchor.itertext())):
            anchor.set("data-dated", "")
        if (link is None or link != own_link) and re.search(r"[^\W\d]", title := title_of(anchor)):
            found.append(Headline(anchor, title, link))
    return found


def _outside_furniture(headlines: list[Headline]) -> list[Headline]:
    """Leave out menus, footers and sidebars. A wrapper named `has-sidebar` that holds most of the page is none."""
    held: Counter[Element] = Counter()
    for anchor, title, _ in headlines:
        if (size := width(title)) >= _HEADLINE_WIDTH:
            held.update(dict.fromkeys(anchor.iterancestors(), size))
    most = 0.7 * max(held.values(), default=0)
    around = {element for headline in headlines for element in headline.anchor.iterancestors()}
    furniture = {
        element
        for element in around
        if element.getparent() is not None
        and (
            _is_landmark(element)
            or (_has_furniture_name(element) and not _holds_content(element, held[element] > most))
        )
    }
    return [headline for headline in headlines if furniture.isdisjoint(headline.anchor.iterancestors())]


def _is_landmark(element: Element) -> bool:
    if element.tag == "header":
        return next(element.iterancestors("article", "li", "section", "main"), None) is None
    return element.tag in ("nav", "footer", "aside", "template") or element.get("role") in _FURNITURE_ROLES


def _has_furniture_name(element: Element) -> bool:
    names = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", f"{element.get('class', '')} {element.get('id', '')}")
    return _FURNITURE_NAME.search(names.lower()) is not None


def _holds_content(element: Element, holds_most: bool) -> bool:
    is_wrapper = element.tag in ("body", "main") or element.find(".//main") is not None
    return is_wrapper or (holds_most and "foot" not in f"{element.get('class')} {element.get('id')}".lower())


def _lists(headlines: list[Headline]) -> list[_List]:
    by_place: dict[tuple[object, ...], list[Headline]] = {}
    for headline in headlines:
        by_place.setdefault(_place(headline.anchor), []).append(headline)
    lists = []
    for members in by_place.values():
        shared = Counter(element for member in members for element in member.anchor.iterancestors())
        dated = [member for member in members if _has_date(member.anchor, shared, alone=len(members) == 1)]
        # Script links are buttons, except in the rows of a dated list.
        kept = _List(members, len(dated))
        lists.append(kept if kept.is_dated else _List([member for member in members if member.link]))
    return [each for each in lists if each.headlines]


def _place(anchor: Element) -> tuple[object, ...]:
    """The tags above the link, apart from emphasis, and the cell that it stands in."""
    cell = next(anchor.iterancestors("td"), None)
    column = 0 if cell is None else sum(1 for _ in cell.itersiblings("td", preceding=True))
    tags = (above.tag for above in anchor.iterancestors() if above.tag not in ("b", "strong", "font", "em"))
    return (column, *tags)


def _has_date(anchor: Element, shared: Counter[Element], *, alone: bool) -> bool:
    """Whether the link's own row, the largest element that holds no other link of its list, shows a date."""
    row = anchor
    for above in anchor.iterancestors():
        if shared[above] > 1 or (alone and row.tag in ("li", "tr", "article")):
            break
        row = above
    if alone and row.tag not in ("li", "tr", "article"):
        return False
    text = one_line(" ".join(row.itertext(etree.Element))[:5000])
    return "data-dated" in anchor.attrib or DATE.search(f"{text} {row.tail or ''}") is not None


def _is_featured(anchor: Element) -> bool:
    around = next(anchor.iterancestors("article", *HEADINGS[1:]), None)
    return around is not None or next(anchor.iterdescendants(*HEADINGS[1:]), None) is not None


def _chosen(lists: list[_List]) -> list[_List]:
    """Heaviest first. A page led by a dated list is about that list; a front page is about all its headlines."""
    lists = sorted(lists, key=lambda each: -each.weight)
    news = [each for each in lists if each.reads_like_news]
    main = next((each for each in lists if each.reads_like_news or each.is_dated or len(each.titles) >= 3), None)
    if main is None:
        return [each for each in lists if len(each.titles) == 2 and _is_row(each.headlines[0].anchor)][:1]
    if main.is_dated:
        return [main, *(each for each in news if each is not main and (each.is_dated or each.weight > main.weight / 4))]
    return [main, *(each for each in news if each is not main)]


def _is_row(anchor: Element) -> bool:
    return next(anchor.iterancestors("li", "tr", "article"), None) is not None
