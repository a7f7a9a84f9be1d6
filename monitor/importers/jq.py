"""The jq queries that only pick values, as JSONPath."""

import json
import re

from monitor.importers.draft import UntranslatableError

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_STRING = r'"(?:[^"\\]|\\["\\/nt])*"'
_FIELD = rf"(?:\.{_NAME}|\.?\[{_STRING}\])+"
_VALUE = rf"(?:{_STRING}|-?\d+(?:\.\d+)?|true|false)"
_TEST = rf"{_FIELD}\s*(?:==|!=|<=|>=|<|>)\s*{_VALUE}"
_PART = re.compile(
    rf"""\s*(?:
        \.?\[\s*\]\??\s*\|\s*select\(\s*(?P<tests>{_TEST}(?:\s+(?:and|or)\s+{_TEST})*)\s*\)
      | \.(?P<name>{_NAME})
      | \.(?P<quoted>{_STRING})
      | \.?\[\s*(?P<index>-?\d+|{_STRING}|)\s*\]
      | \| | \.(?![.\d])
    )\??""",
    re.VERBOSE,
)
_WORD_IN_TESTS = re.compile(rf"({_STRING})|(?P<field>{_FIELD})|(?P<join>\band\b|\bor\b)|{_VALUE}")


def as_jsonpath(query: str) -> str:
    query, path, at = query.strip(), "$", 0
    while at < len(query) and (part := _PART.match(query, at)):
        path, at = path + _segment(part), part.end()
    if at < len(query) or not query.startswith("."):
        raise UntranslatableError(
            f"the query {json.dumps(query, ensure_ascii=False)} does more than pick values; "
            "rewrite it as a `jsonpath` step or as `items`"
        )
    return path


def _segment(part: re.Match[str]) -> str:
    if part["tests"]:
        return f"[?{_WORD_IN_TESTS.sub(_word, part['tests'])}]"
    if part["name"]:
        return f".{part['name']}"
    index = part["quoted"] or part["index"]
    return "" if index is None else f"[{index or '*'}]"


def _word(word: re.Match[str]) -> str:
    if word["field"]:
        return "@" + re.sub(rf"({_STRING})|\.(?=\[)", r"\1", word["field"])
    return {"and": "&&", "or": "||"}[word["join"]] if word["join"] else word[0]
