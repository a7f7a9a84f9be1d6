"""CSS, XPath and JSONPath: checked when the job file is read, and compiled once."""

from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any

import cssselect
from lxml import etree
from pydantic import AfterValidator

from monitor.errors import ExtractError
from monitor.extract.parsing import Element

if TYPE_CHECKING:
    from jsonpath_rfc9535 import JSONPathQuery


def find_css(root: Element, selector: str, *, xml: bool = False) -> list[Element]:
    found = find_xpath(root, _css_as_xpath(selector, xml), xml=xml)
    return [match for match in found if not isinstance(match, str)]


def find_xpath(root: Element, path: str, *, xml: bool = False) -> list[Element | str]:
    """Matching elements, or the text of matching attributes, text nodes and computed values."""
    found = _evaluate(root, path, xml)
    if not found and "tbody" in path and not xml:
        _add_implied_bodies(root)
        found = _evaluate(root, path, xml)
    return found


def find_jsonpath(value: Any, path: str) -> list[Any]:
    from jsonpath_rfc9535 import JSONPathError

    try:
        return [node.value for node in _compile_jsonpath(path).finditer(value)]
    except (JSONPathError, RecursionError) as error:
        raise ExtractError(f"the JSONPath {path!r} failed: {error}") from None


def _evaluate(root: Element, path: str, xml: bool) -> list[Element | str]:
    try:
        result = _compile_xpath(path, _prefixes(root) if xml and ":" in path else ())(root)
    except etree.XPathError as error:
        raise ExtractError(f"the XPath {path!r} failed: {error}") from None
    if isinstance(result, list):
        return [match if isinstance(match, etree._Element) else str(match) for match in result]
    if isinstance(result, bool | float):
        return [str(result).lower().removesuffix(".0")]
    return [result] if result else []


def _prefixes(root: Element) -> tuple[tuple[str, str], ...]:
    declared = {pair for element in root.iter(etree.Element) for pair in element.nsmap.items()}
    return tuple(sorted((prefix, uri) for prefix, uri in declared if prefix and uri))


def _add_implied_bodies(root: Element) -> None:
    """Browsers add <tbody> to tables, so selectors copied from them name it."""
    for table in list(root.iter("table")):
        if rows := table.findall("tr"):
            body = etree.Element("tbody")
            rows[0].addprevious(body)
            body.extend(rows)


@lru_cache(maxsize=4096)
def _css_as_xpath(selector: str, xml: bool) -> str:
    translator = cssselect.GenericTranslator() if xml else cssselect.HTMLTranslator()
    return translator.css_to_xpath(selector)


@lru_cache(maxsize=4096)
def _compile_xpath(path: str, prefixes: tuple[tuple[str, str], ...]) -> etree.XPath:
    namespaces = {"re": "http://exslt.org/regular-expressions", **dict(prefixes)}
    return etree.XPath(path, namespaces=namespaces, smart_strings=False)


@lru_cache(maxsize=4096)
def _compile_jsonpath(path: str) -> "JSONPathQuery":
    import jsonpath_rfc9535

    return jsonpath_rfc9535.compile(path)


def check_css(selector: str) -> str:
    try:
        _compile_xpath(_css_as_xpath(selector, False), ())
    except (cssselect.SelectorError, etree.XPathError, RecursionError) as error:
        other = {"/": "an xpath", "$": "a jsonpath"}.get(selector[:1])
        advice = f"use {other} step for this" if other else str(error)
        raise ValueError(f"{selector!r} is not a CSS selector: {advice}") from None
    return selector


def check_xpath(path: str) -> str:
    try:
        _compile_xpath(path, ())
    except etree.XPathError as error:
        raise ValueError(f"{path!r} is not an XPath: {error}") from None
    return path


def check_jsonpath(path: str) -> str:
    from jsonpath_rfc9535 import JSONPathError

    try:
        _compile_jsonpath(path)
    except (JSONPathError, RecursionError) as error:
        advice = str(error) if path.startswith("$") else "it must start with $, as in $.data.price"
        raise ValueError(f"{path!r} is not a JSONPath: {advice}") from None
    return path


Css = Annotated[str, AfterValidator(check_css)]
XPath = Annotated[str, AfterValidator(check_xpath)]
JsonPath = Annotated[str, AfterValidator(check_jsonpath)]
