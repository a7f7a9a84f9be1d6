"""HTML to lines of text: one for each block, and one for each row of a data table."""

from lxml import etree

from monitor.extract.content import Line
from monitor.extract.parsing import Element
from monitor.extract.plain_text import one_line, text_lines

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCKS = _HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "br", "button", "caption", "center", "dd", "details"),
    *("dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr"),
    *("legend", "li", "main", "marquee", "menu", "nav", "noscript", "ol", "option", "p", "pre", "section", "select"),
    *("summary", "table", "tbody", "td", "textarea", "tfoot", "th", "thead", "tr", "ul"),
}
_UNSEEN = frozenset({"script", "style", "template", "title", "iframe", "noembed", "noframes", "datalist"})
_VALUE_ATTRIBUTES = ("content", "value", "datetime", "src", "href", "alt", "title")
_LONGEST_DATA_ROW = 1000


def html_lines(element: Element) -> list[Line]:
    return _Writer().write(element)


def selected_lines(element: Element) -> list[Line]:
    """As `html_lines`, but what the user picked is shown even if a browser wouldn't: a script, a meta tag."""
    if element.tag in _UNSEEN and element.text:
        return text_lines(element.text)
    values = (one_line(element.get(name, "")) for name in _VALUE_ATTRIBUTES)
    return html_lines(element) or [Line(value) for value in values if value][:1]


class _Writer:
    def __init__(self) -> None:
        self._lines: list[Line] = []
        self._pieces: list[str] = []
        self._open_headings = 0
        self._open_pre = 0

    def write(self, root: Element) -> list[Line]:
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            if event == "end":
                self._close(element)
                if element.tail and element is not root:
                    self._pieces.append(element.tail)
            elif not self._open(element):
                walk.skip_subtree()
        self._end_line()
        return self._lines

    def _open(self, element: Element) -> bool:
        """Start `element`, and say whether its children are still to be written."""
        tag = element.tag
        if tag in _UNSEEN:
            return False
        if tag in _BLOCKS:
            self._end_line()
            self._open_headings += tag in _HEADINGS
            self._open_pre += tag == "pre"
            if tag == "tr" and (row := _data_row(element)):
                self._pieces.append(row)
                return False
        elif tag == "input" and element.get("type", "").lower() in ("submit", "button"):
            self._pieces.append(f" {element.get('value', '')} ")
        if element.text:
            self._pieces.append(element.text)
        return True

    def _close(self, element: Element) -> None:
        if (tag := element.tag) in _BLOCKS:
            self._end_line()
            self._open_headings -= tag in _HEADINGS
            self._open_pre -= tag == "pre"

    def _end_line(self) -> None:
        if not self._pieces:
            return
        text = "".join(self._pieces)
        self._pieces.clear()
        for part in text.splitlines() if self._open_pre else (text,):
            if line := one_line(part):
                self._lines.append(Line(line, self._open_headings > 0))


def _data_row(row: Element) -> str | None:
    """The cells joined by bars; None for a row that lays out a page rather than holding data."""
    if next(row.iterdescendants("table", "tr", "h1", "h2"), None) is not None:
        return None
    if (row.text or "").strip() or any((cell.tail or "").strip() for cell in row):
        return None
    cells = [" ".join(line.text for line in html_lines(cell)) for cell in row if cell.tag not in _UNSEEN]
    if len(cells) < 2 or not any(cells) or sum(map(len, cells)) > _LONGEST_DATA_ROW:
        return None
    return " | ".join(cells)
