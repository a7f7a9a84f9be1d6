"""HTML and XML text to trees."""

import re
from typing import TypeAlias

from lxml import etree

from monitor.errors import ExtractError
from monitor.extract.effort import MAX_PARTS, check_parts
from monitor.extract.xml_mending import mended

Element: TypeAlias = etree._Element

MAX_HTML_DEPTH = 2048  # libxml2's own limit
MAX_XML_DEPTH = 256  # likewise

_XML_DECLARATION = re.compile(r"\A[\s\ufeff]*<\?xml[^>]*\?>")
_ENTITY_DECLARATION = re.compile(r"<!ENTITY\s+(?:%\s+)?\S+\s+(?:SYSTEM|PUBLIC)")
_MAX_MENDED_AMPERSANDS = 1_000_000


def parse_html(text: str) -> Element:
    _check_tags(text)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    data = without_controls(text.encode("utf-8", "replace"))
    root = etree.fromstring(data, parser) if data.strip() else None
    if any(entry.type_name == "ERR_RESOURCE_LIMIT" for entry in parser.error_log):
        raise ExtractError(f"the HTML is nested more than {MAX_HTML_DEPTH:,} levels deep")
    if root is None:
        return etree.Element("html")
    # libxml2 puts whatever follows </html> beside the root, where no selector would find it.
    for stray in list(root.itersiblings()):
        stray.tag = "div"
        root.append(stray)
    return root


_CONTROLS = bytes(code for code in range(1, 32) if code not in b"\t\n\r")
_CONTROLS_AS_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))


def without_controls(page: bytes) -> bytes:
    """lxml refuses to move text that holds them. They are rare, and looking for each is quicker than translating."""
    return page.translate(_CONTROLS_AS_SPACES) if any(code in page for code in _CONTROLS) else page


def parse_xml(text: str) -> Element:
    """The tree, with the default namespace dropped so that `//title` finds an Atom title."""
    _check_tags(text)
    if _ENTITY_DECLARATION.search(text):
        raise ExtractError("the XML declares an entity that names a file or URL, which is refused")
    text = _XML_DECLARATION.sub("", text).strip()
    try:
        root = _parse_strictly(text)
    except etree.XMLSyntaxError as error:
        if "amplification" in error.msg or text.count("&") > _MAX_MENDED_AMPERSANDS:
            raise ExtractError("the XML's entities are too many, or expand to too much text") from None
        root = _parse_mended(text)
    for element in root.iter(etree.Element):
        if element.prefix is None:
            element.tag = local_name(element.tag)
    return root


def local_name(name: object) -> str:
    """A tag's or an attribute's name without its namespace."""
    return str(name).rpartition("}")[2]


def _check_tags(text: str) -> None:
    if len(text) > MAX_PARTS:
        check_parts(text.count("<"), "tags")


def _parse_strictly(text: str) -> Element:
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(text.encode("utf-8", "replace"), parser)


def _parse_mended(text: str) -> Element:
    """Mend what feeds often get wrong. Anything else fails: a lenient parser would drop text in silence."""
    try:
        return _parse_strictly(mended(text))
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            raise ExtractError(f"the XML is nested more than {MAX_XML_DEPTH} levels deep") from None
        raise ExtractError(f"the reply is not well-formed XML: {error.msg}") from None
