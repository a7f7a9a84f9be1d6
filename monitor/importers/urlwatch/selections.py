"""Filters that pick elements. One that matches nothing gives empty text there, so each is `optional` here."""

import re

from lxml.html.defs import tags as html_tags

from monitor.importers import selectors
from monitor.importers.draft import UntranslatableError, step
from monitor.importers.settings import Settings
from monitor.importers.urlwatch.chain import Chain, Form

_HTML_NAMES = {*html_tags, "main"}
_FEED_NAMES = {
    *("rss", "channel", "item", "title", "link", "guid", "description", "author", "category", "enclosure"),
    *("feed", "entry", "id", "summary", "content", "updated", "published", "name", "urlset", "url", "loc", "lastmod"),
}
_DEPENDS_ON_PLACE = re.compile(r"\[\s*\d|position\(|last\(|count\(|sibling|following|preceding|\bbody\b")


def css(options: Settings, chain: Chain) -> None:
    selector = options.required("selector")
    _read(options, chain, selectors.css_as_xpath(selector))
    chain.add(step("css_select", selector=selector, optional=True), Form.NODES)
    if excluded := options.text("exclude"):
        chain.add(step("exclude", css=excluded))
    _narrow(options, chain, *_range(options))


def xpath(options: Settings, chain: Chain) -> None:
    path = selectors.check_functions(options.required("path").strip())
    excluded, finds_strings = options.text("exclude"), selectors.finds_strings(path)
    _read(options, chain, path)
    skip, limit = _range(options)
    if finds_strings:
        # Strings keep no tie to the page, and blank ones make no line, so both must be settled in the tree.
        if excluded:
            chain.add(step("exclude", xpath=excluded))
        tests = [f"position() > {skip}"] * bool(skip) + [f"position() <= {skip + limit}"] * bool(limit)
        path = f"({path})[{' and '.join(tests)}]" if tests else path
        chain.add(step("xpath", selector=path, optional=True), Form.TRIMMED)
        _narrow(options, chain, 0, 0)
        return
    chain.add(step("xpath", selector=path, optional=True), Form.NODES)
    if excluded:
        chain.add(step("exclude", xpath=excluded))
    _narrow(options, chain, skip, limit)


def element_by(key: str, options: Settings, chain: Chain) -> None:
    """An attribute must match as a whole: `a` does not find class="a b"."""
    value = options.required(key)
    if key == "tag" and not re.fullmatch(r"[a-z][a-z0-9-]*", value):
        raise UntranslatableError(f"{value!r} is not a plain tag name in lower case")
    if key == "tag" or (key == "id" and re.fullmatch(r"[A-Za-z_][\w-]*", value)):
        selector = value if key == "tag" else f"#{value}"
    else:
        escaped = re.sub(r'["\\\n]', lambda sign: f"\\{ord(sign[0]):x} ", value)
        selector = f'[{key}="{escaped}"]'
    _read(Settings({}), chain, selectors.css_as_xpath(selector))
    chain.add(step("css_select", selector=selector, optional=True), Form.ELEMENTS)


def _read(options: Settings, chain: Chain, path: str) -> None:
    """Say how to parse, where Pagewarden's own choice could make the selector find something else."""
    method = options.text("method", "html")
    if method != "html":
        chain.add(step("read_as", format=method, namespaces=options.pairs("namespaces")))
    elif _needs_html_parser(path) if chain.form is Form.REPLY else _needs_one_document(path):
        chain.add(step("read_as", format="html"))


def _needs_html_parser(path: str) -> bool:
    """urlwatch parses even feeds as HTML, where names are lower-case and a <link>'s text falls to its parent."""
    names = selectors.element_names(path)
    return not (names <= _HTML_NAMES or (names <= _FEED_NAMES and not re.search(r"(?:text|node)\(", path)))


def _needs_one_document(path: str) -> bool:
    """There, a second selector counts places among all that the first one found."""
    return _DEPENDS_ON_PLACE.search(path) is not None or _needs_html_parser(path)


def _range(options: Settings) -> tuple[int, int]:
    return int(options.number("skip")), int(options.number("maxitems"))


def _narrow(options: Settings, chain: Chain, skip: int, limit: int) -> None:
    if skip or limit:
        chain.add(step("slice", skip=skip, limit=limit))
    if options.flag("sort"):
        chain.add(step("sort_matches"))
