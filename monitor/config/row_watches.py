"""One watch for each row of a `for_each` job."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from monitor.config.job import Job
from monitor.config.trust import untrusted_job
from monitor.config.watch import Watch
from monitor.model import mistakes
from monitor.placeholders import Placeholders, names_in
from monitor.secrets import expand

_RULE_KEYS = ("select", "processor", "items", "expect", "diff")
_FILLED_KEYS = frozenset({"select", "selector", "fallback", "keywords", "contains", "equals"})


def row_watches(watch: Watch) -> list[Watch]:
    """Raises a validation error. A row is named by the columns that say what is watched, so a level can be edited."""
    rows = watch.job.for_each
    if not rows:
        return [watch]
    definition = {key: value for key, value in watch.definition.items() if key != "for_each"}
    rules = {key: definition[key] for key in _RULE_KEYS if key in definition}
    in_rules = [column for column in rows[0] if _filled(rules, {column: ""}) != rules]
    naming = [each for each in rows[0] if each in watch.job.request_placeholders or each in in_rules] or [*rows[0]][:1]
    watches: dict[str, Watch] = {}
    for number, row in enumerate(rows, start=1):
        name = " ".join(filter(None, (row[column] for column in naming)))
        if not name or name in watches:
            problem = f"repeats {name!r}" if name else f"has no {' or '.join(naming)}"
            raise mistakes([(("for_each",), f"row {number} {problem}")])
        own = _filled(rules, row) if in_rules else rules
        job = _with_rules(watch, own) if in_rules else watch.job
        watches[name] = replace(watch, job=job, definition=definition | own, target=name, row=row)
    return list(watches.values())


def _filled(value: Any, row: Mapping[str, str], inside: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            key: _filled(item, row, key in _FILLED_KEYS or (inside and key != "fields")) for key, item in value.items()
        }
    if isinstance(value, list):
        return [_filled(item, row, inside) for item in value]
    return Placeholders(row).fill(value) if inside and names_in(value) else value


def _with_rules(watch: Watch, rules: dict[str, Any]) -> Job:
    written = {"url": "https://example.com/", **rules}
    if watch.is_trusted:
        validated = Job.model_validate(expand(written, lambda *_: None), context={"base": watch.origin.base})
    else:
        validated = untrusted_job(written)
    fields = {name: getattr(validated if name in rules else watch.job, name) for name in Job.model_fields}
    return Job.model_construct(**fields)
