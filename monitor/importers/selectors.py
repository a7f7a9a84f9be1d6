"""What importers need to know of a selector."""

import re

import cssselect

from monitor.importers.draft import UntranslatableError

_STRINGS = re.compile(r"""'[^']*'|"[^"]*\"""")
_XPATH_1 = {
    *("last", "position", "count", "id", "local-name", "namespace-uri", "name", "string", "concat", "starts-with"),
    *("contains", "substring-before", "substring-after", "substring", "string-length", "normalize-space", "translate"),
    *("boolean", "not", "true", "false", "lang", "number", "sum", "floor", "ceiling", "round", "text", "node"),
    *("and", "or", "div", "mod", "re:test", "re:match", "re:replace"),
}


def css_as_xpath(selector: str) -> str:
    try:
        return cssselect.HTMLTranslator().css_to_xpath(selector, prefix="//")
    except (cssselect.SelectorError, RecursionError) as error:
        raise UntranslatableError(f"{selector!r} is not a CSS selector that Pagewarden knows: {error}") from None


def without_strings(path: str) -> str:
    return _STRINGS.sub("''", path)


def element_names(path: str) -> set[str]:
    return set(re.findall(r"(?<![\w@.-])(?!(?:and|or|div|mod)\b)[^\W\d][\w.-]*+(?!\s*\(|::)", without_strings(path)))


def check_functions(path: str) -> str:
    """An unknown function compiles, and would fail only on a page that reaches it."""
    for name in re.findall(r"(?<![\w-])((?:[\w-]+:)?[a-z][\w-]*+)\s*\(", without_strings(path).replace("::", " ")):
        if name == "comment":
            raise UntranslatableError("XPath cannot select comments here; use `show_source` and `regex_extract`")
        if name not in _XPATH_1:
            raise UntranslatableError(f"the XPath uses {name}(), which XPath 1.0 lacks")
    return path


def finds_strings(path: str) -> bool:
    """Rather than elements."""
    bare = without_strings(path)
    while (shorter := re.sub(r"\[[^\[\]]*\]", "", bare)) != bare:
        bare = shorter
    return re.search(r"@|attribute::|(?<!node)(?<=\w)\(", bare) is not None
