"""HTML and XML text to trees."""

import re
from html.entities import html5
from typing import TypeAlias

from lxml import etree

from monitor.errors import ExtractError

Element: TypeAlias = etree._Element

MAX_HTML_DEPTH = 2048  # libxml2's own limit

_XML_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*\?>")
_ENTITY_DECLARATION = re.compile(r"<!ENTITY\s+(?:%\s+)?\S+\s+(?:SYSTEM|PUBLIC)")
_ILLEGAL_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CDATA_OR_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(#\d{1,7};|#x[\da-fA-F]{1,6};|\w{1,32};)?", re.DOTALL)
_MAX_MENDED_AMPERSANDS = 1_000_000
_XML_ENTITIES = ("amp;", "lt;", "gt;", "quot;", "apos;")


def parse_html(text: str) -> Element:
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
    """lxml refuses to move text that holds them."""
    return page.translate(_CONTROLS_AS_SPACES)


def parse_xml(text: str) -> Element:
    """The tree, with the default namespace dropped so that `//title` finds an Atom title."""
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
            element.tag = str(element.tag).rpartition("}")[2]
    return root


def _parse_strictly(text: str) -> Element:
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(text.encode("utf-8", "replace"), parser)


def _parse_mended(text: str) -> Element:
    """Mend what feeds often get wrong. Anything else fails: a lenient parser would drop text in silence."""
    try:
        return _parse_strictly(_CDATA_OR_AMPERSAND.sub(_mend_ampersand, _ILLEGAL_IN_XML.sub("\ufffd", text)))
    except etree.XMLSyntaxError as error:
        raise ExtractError(f"the reply is not well-formed XML: {error.msg}") from None


def _mend_ampersand(match: re.Match[str]) -> str:
    name = match[1] or ""
    if match[0].startswith("<") or name in _XML_ENTITIES:
        return match[0]
    if name.startswith("#"):
        code = int(name[2:-1], 16) if name.startswith("#x") else int(name[1:-1])
        return match[0] if code in (9, 10, 13) or 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE else "\ufffd"
    return "".join(f"&#{ord(char)};" for char in html5[name]) if name in html5 else f"&amp;{name}"
