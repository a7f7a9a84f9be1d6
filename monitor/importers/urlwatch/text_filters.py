"""Filters that work on text."""

from monitor.importers import regexes
from monitor.importers.draft import Definition, UntranslatableError, step
from monitor.importers.settings import Settings
from monitor.importers.urlwatch.chain import Chain, Form


def lines(kind: str, options: Settings, chain: Chain) -> None:
    text, pattern = options.text("text"), options.text("re")
    if not (text or pattern):
        raise UntranslatableError("it has no text or pattern")
    chain.add_on_text(step(kind, contains=text) if text else step(kind, pattern=pattern), keeps_lines=True)


def substitute(options: Settings, chain: Chain) -> None:
    pattern = regexes.on_whole_text(options.required("pattern"))
    chain.add_on_text(step("regex_replace", pattern=pattern, replacement=regexes.replacement(options.text("repl"))))


def find_all(options: Settings, chain: Chain) -> None:
    pattern = regexes.on_whole_text(options.required("pattern"))
    replacement = regexes.replacement(options.text("repl", r"\g<0>"))
    is_implied = replacement == r"\g<0>" and "(" not in pattern
    chain.add_on_text(step("find_all", pattern=pattern) | ({} if is_implied else {"replacement": replacement}))


def between(options: Settings, chain: Chain) -> None:
    chain.add_on_text(step("lines_between", start=options.text("start"), end=options.text("end")), keeps_lines=True)


def strip(options: Settings, chain: Chain, *, each_line: bool = False) -> None:
    each_line, side, characters = options.flag("splitlines", each_line), options.text("side"), options.text("chars")
    if side not in ("", "left", "right"):
        raise UntranslatableError("`side` is left or right")
    following = chain.later[0][0] if chain.later else ""
    is_parsed_next = following in ("css", "xpath", "jq", "format-json") or following.startswith("element-by")
    if not characters and (chain.form is Form.TRIMMED or is_parsed_next or not (each_line or chain.is_read_later)):
        return
    if not characters and following == "html2text" and not chain.is_read_later:
        return
    signs = regexes.literal(characters).replace("-", r"\-")
    run = f"[{signs}]+" if characters else r"[^\S\n]+" if each_line else r"\s+"
    start, end = ("^", "$") if each_line else (r"\A", r"\Z")
    ends = [text for text, other in ((start + run, "right"), (run + end, "left")) if side != other]
    chain.add_on_text(step("regex_replace", pattern="|".join(ends)))


def sort(options: Settings, chain: Chain) -> None:
    _on_pieces(options, chain, step("sort_lines", ignore_case=True, reverse=options.get("reverse") is True))


def reverse(options: Settings, chain: Chain) -> None:
    _on_pieces(options, chain, step("reverse_lines"))


def unique(options: Settings, chain: Chain, *, adjacent: bool) -> None:
    new = step("unique_lines", adjacent=options.flag("adjacent", adjacent), ignore_case=options.flag("ignore_case"))
    _on_pieces(options, chain, new)


def _on_pieces(options: Settings, chain: Chain, new: Definition) -> None:
    if (separator := options.text("separator", "\n")) != "\n":
        if chain.is_read_later:
            raise UntranslatableError("with a `separator`, it can only be the last filter")
        if "\n\n" in separator and chain.form is Form.TRIMMED:
            raise UntranslatableError("Pagewarden's text has no blank lines to split at")
        chain.add_on_text(step("split", separator=separator))
    chain.add_on_text(new, keeps_lines=True)
