"""Patterns and replacements of Python's `re`, rewritten to mean the same in a job file."""

import re

_LEADING_FLAGS = re.compile(r"(?:\(\?[a-zA-Z]+\))*")
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)


def on_whole_text(pattern: str) -> str:
    """Our `^` and `$` match at each line. Python's do so only if asked."""
    found = _LEADING_FLAGS.match(pattern)
    flags = found[0] if found else ""
    body = pattern.removeprefix(flags)
    if "m" in flags or not re.search(r"[\^$]", _ESCAPE_OR_CLASS.sub("", body)):
        return pattern
    return f"{flags}(?-m:{body}\n)" if "x" in flags else f"{flags}(?-m:{body})"


def replacement(template: str) -> str:
    """Python keeps the backslash before a sign, where a job file wants it doubled."""
    return re.sub(
        r"\\(.)", lambda found: found[0] if found[1].isalnum() or found[1] == "\\" else "\\" + found[0], template
    )


def literal(text: str) -> str:
    """Unlike `re.escape`, this leaves spaces readable."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
