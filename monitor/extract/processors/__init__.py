"""The steps of a job's `processor` list."""

from abc import abstractmethod

from monitor.extract.document import Document
from monitor.model import Plugin
from monitor.registry import Registry


class Processor(Plugin):
    """One step. Its fields are the options that a job file may give it."""

    @abstractmethod
    def apply(self, document: Document, warnings: list[str]) -> Document:
        """Return the new document, or raise ExtractError. What is added to `warnings` is shown with the check."""

    def revision(self) -> str:
        """Whatever decides the step's output besides its options. When it changes, baselines are derived anew."""
        return ""


PROCESSORS: Registry[Processor] = Registry(
    "processor",
    "pagewarden.processors",
    {
        "css_select": "monitor.extract.processors.select:CssSelect",
        "xpath": "monitor.extract.processors.select:XPathSelect",
        "jsonpath": "monitor.extract.processors.select:JsonPathSelect",
        "remove": "monitor.extract.processors.markup:Remove",
        "strip_html": "monitor.extract.processors.markup:StripHtml",
        "regex_replace": "monitor.extract.processors.regexes:RegexReplace",
        "regex_extract": "monitor.extract.processors.regexes:RegexExtract",
        "keep_lines": "monitor.extract.processors.lines:KeepLines",
        "drop_lines": "monitor.extract.processors.lines:DropLines",
        "sort_lines": "monitor.extract.processors.lines:SortLines",
        "strip_whitespace": "monitor.extract.processors.lines:StripWhitespace",
        "truncate": "monitor.extract.processors.lines:Truncate",
        "custom": "monitor.config.custom:Custom",
    },
)
