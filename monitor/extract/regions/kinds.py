"""The regions of a page. Each but the margin is also the name of the rule that sets it aside."""

from enum import StrEnum

from monitor.extract.content import Line


class Region(StrEnum):
    MARGIN = "margin"  # outside the page's main element, and content all the same
    NAVIGATION = "navigation"
    HEADER = "header"
    FOOTER = "footer"
    SIDEBAR = "sidebar"
    RELATED = "related"
    CONSENT = "consent"
    WIDGET = "widget"
    HIDDEN = "hidden"
    COUNTER = "counter"
    CLOCK = "clock"


LEFT_OUT_OF_A_LINE = (Region.HIDDEN, Region.COUNTER, Region.CLOCK)  # of the text that it shows


def is_furniture(line: Line) -> bool:
    return line.region not in ("", "margin")
