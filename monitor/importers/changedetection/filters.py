"""A watch's filters, in the order in which changedetection.io applies them."""

import re

from monitor.importers import regexes, selectors
from monitor.importers.changedetection.watch import Watch
from monitor.importers.draft import Definition, Draft, UntranslatableError, step
from monitor.importers.jq import as_jsonpath

_SLASHED = re.compile(r"/(.*)/([a-zA-Z]*)")
_XPATH_PREFIX = re.compile(r"xpath1?:|(?=/)")
_JSON_PREFIXES = ("json:", "jq:", "jqraw:")
_JSON_IN_PAGES = 'script[type*="json"]'


def add_filters(watch: Watch, draft: Draft, *, ignore_noise: bool) -> None:
    own, steps = watch.own, draft.keys.setdefault("processor", [])
    # `css_filter` is the name that old versions used.
    included = watch.rules("include_filters") or own.texts("css_filter")
    media_type = own.text("content-type")  # of the last reply, if there was one
    is_json = "json" in media_type or any(rule.startswith(_JSON_PREFIXES) for rule in included)
    is_markup = not is_json and (not media_type or "html" in media_type or "xml" in media_type)
    # Many APIs say that they send HTML, so the type alone does not show that the JSON is within a page.
    is_page = "html" in media_type and own.flag("has_ldjson_price_data")
    if is_json and "html" in media_type and not is_page:
        draft.notes.append(f"if its JSON is within a page, add a first step that selects {_JSON_IN_PAGES}")
    draft.original += [f"filter: {rule}" for rule in included]
    with draft.trying("`subtractive_selectors`"):
        steps += _removal(watch.rules("subtractive_selectors")) if is_markup else []
    with draft.trying("`include_filters`"):
        steps += _selection(included, is_page=is_page)
    if own.text("track_ldjson_price_data") == "accepted":
        draft.obstacles.append("it follows the page's price data; write `items: product` for that")
    if own.text("url").strip().startswith("source:"):
        steps += [step("show_source"), *[step("strip_whitespace")] * own.flag("trim_text_whitespace"), *_on_text(watch)]
        return
    shows_links = is_markup and not ignore_noise and watch.datastore.application.flag("render_anchor_tag_content")
    on_text = _on_text(watch)
    steps += [step("show_links")] * shows_links + [step("strip_html")] * bool(on_text and not is_json) + on_text


def text_rule(rule: str) -> str:
    """Plain text matches in any case, and so does a /pattern/ without flags."""
    slashed = _SLASHED.fullmatch(rule)
    return f"(?{slashed[2] or 'i'}){slashed[1]}" if slashed else f"(?i){regexes.literal(rule)}"


def _as_xpath(rule: str) -> str | None:
    prefix = _XPATH_PREFIX.match(rule)
    return selectors.check_functions(rule[prefix.end() :].strip()) if prefix else None


def _removal(rules: list[str]) -> list[Definition]:
    paths = [path for rule in rules if (path := _as_xpath(rule))]
    css = [rule.strip(",") for rule in rules if not _XPATH_PREFIX.match(rule)]
    return [step("exclude", xpath=paths)] * bool(paths) + [step("remove", selector=css)] * bool(css)


def _selection(rules: list[str], *, is_page: bool) -> list[Definition]:
    """Several filters add up, in the page's order here."""
    if not rules:
        return []
    if any(rule.startswith(_JSON_PREFIXES) for rule in rules):
        paths = list(map(_as_jsonpath, rules))
        picking = step("format_json", selector=paths, indent=2, sort_keys=True)
        picking = picking if len(paths) > 1 else step("jsonpath", selector=paths)
        return [step("css_select", selector=_JSON_IN_PAGES)] * is_page + [picking]
    if not any(_XPATH_PREFIX.match(rule) for rule in rules):
        return [step("css_select", selector=", ".join(rules))]
    return [step("xpath", selector=" | ".join(_as_xpath(rule) or selectors.css_as_xpath(rule) for rule in rules))]


def _as_jsonpath(rule: str) -> str:
    if not rule.startswith(_JSON_PREFIXES):
        raise UntranslatableError("filters for JSON and for markup are mixed; make a job of each")
    language, _, query = rule.partition(":")
    if language != "json":
        return as_jsonpath(query)
    query = query.strip()
    return query if query.startswith("$") else f"${'' if query.startswith(('.', '[')) else '.'}{query}"


def _on_text(watch: Watch) -> list[Definition]:
    own, steps = watch.own, _ignoring([text_rule(rule) for rule in watch.rules("ignore_text")])
    if wanted := watch.rules("extract_lines_containing"):
        steps.append(step("keep_lines", pattern=[f"(?i){regexes.literal(text)}" for text in wanted]))
    if extracted := watch.rules("extract_text"):
        steps.append(step("find_all", pattern=[regexes.on_whole_text(text_rule(rule)) for rule in extracted]))
    steps += [step("unique_lines")] * own.flag("remove_duplicate_lines")
    return steps + [step("sort_lines", ignore_case=True)] * own.flag("sort_text_alphabetically")


def _ignoring(patterns: list[str]) -> list[Definition]:
    """A pattern with the flag s or m may span lines, and takes with it each line that it touches."""
    spanning = {each: found for each in patterns if (found := re.fullmatch(r"\(\?(\w*[sm]\w*)\)(.*)", each))}
    steps = [step("regex_replace", pattern=f"^.*?(?{found[1]}:{found[2]}).*") for found in spanning.values()]
    within = [pattern for pattern in patterns if pattern not in spanning]
    return steps + [step("drop_lines", pattern=within)] * bool(within)
