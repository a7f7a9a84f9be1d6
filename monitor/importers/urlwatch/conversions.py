"""Filters that turn one format into another."""

import re

from monitor.importers.draft import UntranslatableError, step
from monitor.importers.jq import as_jsonpath
from monitor.importers.settings import Settings
from monitor.importers.urlwatch.chain import Chain, Form, quoted

_BY_REGEX = ("re", "strip_tags")
_TO_MARKDOWN = ("html2text", "pyhtml2text")
_MARKDOWN_SIGNS = re.compile(r"\*\*|\\\*|\]\\*\(|\\\[|\^#|## ")
_OTHER_LINES = "lines may break elsewhere than before; see what later steps keep with `pagewarden test --steps`"


def html_to_text(options: Settings, chain: Chain) -> None:
    method = options.text("method", "re" if chain.program == "urlwatch" else "html2text")
    if method not in (*_BY_REGEX, *_TO_MARKDOWN, "bs4", "lynx"):
        raise UntranslatableError(f"unknown method {method!r}")
    is_markdown = method == "pyhtml2text" or (method == "html2text" and chain.program == "webchanges")
    shows_links = (is_markdown and not options.flag("ignore_links")) or (
        method == "lynx" and "nolist" not in options.values
    )
    options.skip(*options.values)  # the others only lay the text out
    if method in _BY_REGEX and (chain.is_read_later or not chain.is_markup):
        chain.add_on_text(step("strip_tags"), keeps_lines=chain.form is Form.TRIMMED)
        return
    if not chain.is_markup:
        chain.add(step("read_as", format="html"))
    if shows_links and not chain.ignore_noise:
        chain.add(step("show_links"))
    chain.add(step("strip_html"), Form.TRIMMED)
    if is_markdown and _MARKDOWN_SIGNS.search(quoted(chain.later)):
        raise UntranslatableError("a later filter looks for Markdown, and Pagewarden's text has none")
    if chain.is_read_later:
        chain.draft.notes.append(f"html2text: {_OTHER_LINES}")


def format_json(options: Settings, chain: Chain) -> None:
    indent, sort_keys = int(options.number("indentation", 4)), options.flag("sort_keys", chain.program == "urlwatch")
    if chain.is_read_later or chain.form is not Form.REPLY:
        chain.add(step("format_json", sort_keys=sort_keys) | {"indent": indent}, Form.TEXT)
    elif not chain.later:
        chain.add(step("jsonpath", selector="$"), Form.TRIMMED)


def jq(options: Settings, chain: Chain) -> None:
    path = as_jsonpath(options.required("query"))
    if any(name not in ("strip", "striplines") for name, _ in chain.later):
        chain.add(step("format_json", selector=path, ascii=True), Form.TRIMMED)
    else:
        chain.add(step("jsonpath", selector=path, optional=True), Form.TRIMMED)


def pdf_to_text(options: Settings, chain: Chain) -> None:
    """A PDF is read as text without being asked."""
    options.skip("raw", "physical", "extraction_mode")
    chain.form = Form.TRIMMED
    if options.text("password"):
        raise UntranslatableError("Pagewarden opens no PDF that needs a password")
    if chain.is_read_later:
        chain.draft.notes.append(f"a PDF has a line for each sentence, so {_OTHER_LINES}")


def layout(options: Settings, chain: Chain) -> None:
    """Indenting markup changes nothing in it."""
    options.skip("indent", "indentation", "absolute_links")
    following = next((name for name, _ in chain.later if not name.startswith("strip")), "")
    if chain.is_read_later and following not in ("css", "xpath") and not following.startswith("element-by"):
        raise UntranslatableError("a later filter depends on its layout, which Pagewarden does not reproduce")
    if chain.form is Form.REPLY and not following and not chain.ignore_noise:
        chain.add(step("xpath", selector="/*"), Form.NODES)


def json_to_yaml(options: Settings, chain: Chain) -> None:
    options.skip("indentation")
    if chain.later:
        raise UntranslatableError("a later filter depends on the YAML, which Pagewarden does not write")
    chain.add(step("jsonpath", selector="$"), Form.TRIMMED)


def encode(options: Settings, chain: Chain) -> None:
    """A digest or a dump changes just when its input does, and the input is what a reader wants to see."""
    if chain.later:
        raise UntranslatableError("it can only be the last filter")
    chain.draft.notes.append("alerts show the change itself, not a digest or dump; a PDF is compared by its text")
