"""A job's filters, by name."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from monitor.importers.draft import UntranslatableError
from monitor.importers.settings import Settings
from monitor.importers.urlwatch import conversions, selections, text_filters
from monitor.importers.urlwatch.chain import Chain

MAX_FILTERS = 200


class _Filter(NamedTuple):
    translate: Callable[[Settings, Chain], None]
    main_option: str = ""  # the one that `name: value` sets
    reads_text: bool = False  # its result depends on how its input is laid out


_FILTERS = {
    "css": _Filter(selections.css, "selector"),
    "xpath": _Filter(selections.xpath, "path"),
    **{
        f"element-by-{key}": _Filter(partial(selections.element_by, key), key)
        for key in ("id", "class", "style", "tag")
    },
    "html2text": _Filter(conversions.html_to_text, "method"),
    "format-json": _Filter(conversions.format_json, "indentation"),
    "jq": _Filter(conversions.jq, "query"),
    **dict.fromkeys(("pdf2text", "pypdf"), _Filter(conversions.pdf_to_text, "password")),
    **dict.fromkeys(("beautify", "absolute_links", "pretty-xml", "format-xml"), _Filter(conversions.layout, "indent")),
    "jsontoyaml": _Filter(conversions.json_to_yaml, "indentation"),
    **dict.fromkeys(("sha1sum", "sha256sum", "hexdump", "base64", "ascii85"), _Filter(conversions.encode)),
    "grep": _Filter(partial(text_filters.lines, "keep_lines"), "re", True),
    "grepi": _Filter(partial(text_filters.lines, "drop_lines"), "re", True),
    "keep_lines_containing": _Filter(partial(text_filters.lines, "keep_lines"), "text", True),
    "delete_lines_containing": _Filter(partial(text_filters.lines, "drop_lines"), "text", True),
    "re.sub": _Filter(text_filters.substitute, "pattern", True),
    "re.findall": _Filter(text_filters.find_all, "pattern", True),
    "between": _Filter(text_filters.between, "", True),
    "strip": _Filter(text_filters.strip, "chars"),
    "striplines": _Filter(partial(text_filters.strip, each_line=True)),
    "sort": _Filter(text_filters.sort, "separator", True),
    "reverse": _Filter(text_filters.reverse, "separator", True),
    "remove-duplicate-lines": _Filter(partial(text_filters.unique, adjacent=False), "separator", True),
    "remove_repeated": _Filter(partial(text_filters.unique, adjacent=True), "separator", True),
}
_NO_EQUIVALENT = {
    **dict.fromkeys(("shellpipe", "execute"), "Pagewarden runs no commands; rewrite it as a `custom` step"),
    "ocr": "Pagewarden reads no text from images",
    "csv2text": "use `items: table` for a CSV file",
    "ical2text": "pick a calendar's lines with `keep_lines`",
}
_NOT_BUILT_IN = "it is not built in; if it is from hooks.py, rewrite it as a `custom` step"


def filter_list(written: Any) -> list[tuple[str, Any]]:
    """Each filter's name and options."""
    if isinstance(written, str) and written:  # the old form, `css:h1,html2text`
        written = [dict([each.split(":", 1)]) if ":" in each else each for each in written.split(",")]
    if not isinstance(written := written or [], list) or len(written) > MAX_FILTERS:
        raise UntranslatableError(f"the filters should be a list of at most {MAX_FILTERS}")
    return list(map(_named, written))


def translate_filters(filters: list[tuple[str, Any]], chain: Chain) -> None:
    for position, (name, options) in enumerate(filters, start=1):
        chain.later = filters[position:]
        chain.is_read_later = any(later in _FILTERS and _FILTERS[later].reads_text for later, _ in chain.later)
        with chain.draft.trying(f"filter {name}"):
            _translate(name, options, chain)
    chain.end()


def _named(item: Any) -> tuple[str, Any]:
    if isinstance(item, str):
        return item.strip(), None
    if not (isinstance(item, dict) and len(item) == 1):
        raise UntranslatableError("a filter is a name, or one name with its options indented below it")
    [(name, options)] = item.items()
    return str(name).strip(), options


def _translate(name: str, written: Any, chain: Chain) -> None:
    if (known := _FILTERS.get(name)) is None:
        raise UntranslatableError(_NO_EQUIVALENT.get(name, _NOT_BUILT_IN))
    is_named = written is None or isinstance(written, dict)
    options = Settings(written if is_named else {known.main_option or "value": written})
    known.translate(options, chain)
    if unread := options.unread():
        raise UntranslatableError(f"the option `{unread[0]}` has no equivalent")
