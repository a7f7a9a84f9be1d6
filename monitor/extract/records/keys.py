"""Which entry is which."""

import re
from collections.abc import Collection, Sequence

from monitor.errors import ExtractError
from monitor.extract.records.entry import Entry, Scalar, as_text
from monitor.hashing import fingerprint
from monitor.wording import counted, shorten, unknown

_IDENTIFYING = ("id|guid|key", "code|symbol|ticker|isin|sku|.*代码", "link|url", "name|title|.*名称|.*标题")


def likely_key(names: Collection[str]) -> tuple[str, ...]:
    """The field whose name says that it identifies an entry, if there is one."""
    found = (name for pattern in _IDENTIFYING for name in names if re.fullmatch(pattern, name, re.IGNORECASE))
    return tuple(found)[:1]


def keyed(rows: Sequence[dict[str, Scalar]], key: Sequence[str], warnings: list[str]) -> list[Entry]:
    """No row is dropped but an exact repeat: one without a key is known by its values, and namesakes are numbered."""
    if not key:
        return [Entry(str(position), row) for position, row in enumerate(rows, start=1)]
    _check_present(rows, key)
    by_key: dict[str, dict[str, dict[str, Scalar]]] = {}
    entries, keyless = [], 0
    for row in rows:
        parts, content = [as_text(row.get(name)) for name in key], fingerprint(row)
        keyless += not any(parts)
        name = _joined(parts) if any(parts) else f"#{content[:12]}"
        namesakes = by_key.setdefault(name, {})
        if content not in namesakes:
            namesakes[content] = row
            entries.append(Entry(name if len(namesakes) == 1 else f"{name} #{len(namesakes)}", row))
    if keyless:
        warnings.append(f"{counted(keyless, 'entry', 'entries')} had no {', '.join(key)} to be known by")
    if shared := next((name for name, namesakes in by_key.items() if len(namesakes) > 1), None):
        warnings.append(f"different entries share the key {shorten(shared, 60)!r}; add a field to `key`")
    return entries


def _check_present(rows: Sequence[dict[str, Scalar]], key: Sequence[str]) -> None:
    names = {name for row in rows for name in row}
    if rows and (strange := [name for name in key if name not in names]):
        raise ExtractError(f"`key` names an {unknown('field', strange[0], names)}")
    if rows and all(row.get(name) is None for row in rows for name in key):
        raise ExtractError(f"no entry has a value for its key, {', '.join(key)}")


def _joined(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else " | ".join(part.replace("|", "||") for part in parts)
