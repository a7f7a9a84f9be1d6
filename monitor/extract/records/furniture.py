"""The parts of a page around its content: menus, footers, advertisements and sidebars."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from monitor.extract.parsing import Element
from monitor.extract.records.headlines import HEADLINE_WIDTH, Headline, width

_ROLES = ("navigation", "contentinfo", "banner", "menu", "dialog")
_FURNITURE_WORD = re.compile(
    r"(?:sub|top|main|site)?(?:nav|menu)(?:bar|igation)?|foot(?:er)?|breadcrumbs?|pager|pagination|copyright"
    r"|ads?|advert\w*|sponsored|promo|cookies?|consent|friend(?:links?)?"
)
_SIDEBAR_WORD = re.compile(r"sidebar|aside")


def sort_by_region(headlines: Sequence[Headline]) -> tuple[list[Headline], list[Headline]]:
    """The links of the content, and those of sidebars. The rest is furniture."""
    wrappers = _wrappers(headlines)
    around = {element for headline in headlines for element in headline.anchor.iterancestors()}
    # What a job has selected is its content, whatever it is called.
    around = {element for element in around if element.getparent() is not None}
    furniture = {element for element in around if _is_furniture(element, element in wrappers)}
    sidebars = {element for element in around if _is_sidebar(element, element in wrappers)}
    content: list[Headline] = []
    aside: list[Headline] = []
    for headline in headlines:
        above = list(headline.anchor.iterancestors())
        if furniture.isdisjoint(above):
            (content if sidebars.isdisjoint(above) else aside).append(headline)
    return content, aside


def _wrappers(headlines: Sequence[Headline]) -> set[Element]:
    """Elements that hold most of the page's headlines. Their class, such as `nav-open`, describes the layout."""
    held: Counter[Element] = Counter()
    for anchor, title, _ in headlines:
        if (size := width(title)) >= HEADLINE_WIDTH:
            held.update(dict.fromkeys(anchor.iterancestors(), size))
    most = 0.7 * max(held.values(), default=0)
    return {element for element, size in held.items() if size > most}


def _is_furniture(element: Element, is_wrapper: bool) -> bool:
    if element.tag == "header":
        return next(element.iterancestors("article", "li", "section", "main"), None) is None
    if element.tag in ("nav", "footer", "template") or element.get("role") in _ROLES:
        return True
    words = list(filter(_FURNITURE_WORD.fullmatch, _naming_words(element)))
    return any(not is_wrapper or word.startswith("foot") for word in words) and not _holds_main(element)


def _is_sidebar(element: Element, is_wrapper: bool) -> bool:
    if element.tag == "aside" or element.get("role") == "complementary":
        return True
    return not is_wrapper and any(map(_SIDEBAR_WORD.fullmatch, _naming_words(element))) and not _holds_main(element)


def _holds_main(element: Element) -> bool:
    return element.tag in ("html", "body", "main") or element.find(".//main") is not None


def _naming_words(element: Element) -> Iterator[str]:
    """The first two words of each name: `site-footer` is one, `card-title-and-footer` and `has-footer` are not."""
    for name in f"{element.get('class', '')} {element.get('id', '')}".split():
        words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
        if words and words[0] not in ("has", "with", "no"):
            yield from words[:2]
