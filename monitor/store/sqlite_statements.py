"""The table protocol's conditions and writes, in SQL."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from monitor.store.tables import Add, Delete, Put, Row, Update, Where, Write

_MOST_ROWS = 64


def statement(write: Write) -> tuple[str, list[Any]]:
    if isinstance(write, Delete):
        condition, values = condition_of(write.where)
        return f"DELETE FROM [{write.table}] WHERE {condition}", values
    if isinstance(write, Update):
        condition, values = condition_of(write.where)
        update = _update(write.table, tuple(write.values), write.shrinks)
        return f"{update} WHERE {condition}", [*write.values.values(), *values]
    return _insert(write.table, tuple(write.row), isinstance(write, Put), 1), list(write.row.values())


def statements(writes: Iterable[Write]) -> Iterator[tuple[str, list[Any]]]:
    """For writes whose order doesn't matter. Rows of one shape are inserted together."""
    alike: dict[tuple[str, tuple[str, ...], bool], list[Row]] = {}
    for write in writes:
        if isinstance(write, Add | Put):
            alike.setdefault((write.table, tuple(write.row), isinstance(write, Put)), []).append(write.row)
        else:
            yield statement(write)
    for shape, rows in alike.items():
        while rows:
            count = min(1 << (len(rows).bit_length() - 1), _MOST_ROWS)  # few sizes, so that each is prepared once
            yield _insert(*shape, count), [value for row in rows[:count] for value in row.values()]
            del rows[:count]


@cache
def _update(table: str, columns: tuple[str, ...], shrinks: bool) -> str:
    """SQLite never fills the room that a row gives up in place, so one that shrinks is moved to the table's end."""
    move = [f"rowid = (SELECT max(rowid) + 1 FROM [{table}])"] if shrinks else []
    return f"UPDATE [{table}] SET " + ", ".join([*(f"[{name}] = ?" for name in columns), *move])


@cache
def _insert(table: str, columns: tuple[str, ...], replaces: bool, rows: int) -> str:
    action = "NOTHING"
    if replaces:
        action = "UPDATE SET " + ", ".join(f"[{name}] = excluded.[{name}]" for name in columns if name != "id")
        action += " WHERE excluded.version >= version" if "version" in columns else ""
    values = ", ".join([f"({_marks(len(columns))})"] * rows)
    return f"INSERT INTO [{table}] ({names(columns)}) VALUES {values} ON CONFLICT (id) DO {action}"


def condition_of(where: Where) -> tuple[str, list[Any]]:
    tests, values = [], []
    for name, operator, value in where:
        if operator.endswith("in"):
            tests.append(f"[{name}] {operator} ({_marks(len(value))})")
            values += value
        else:
            tests.append(f"[{name}] {operator} ?")
            values.append(value)
    return " AND ".join(tests) or "1", values


def names(columns: Sequence[str]) -> str:
    return ", ".join(f"[{name}]" for name in columns)


def _marks(count: int) -> str:
    return ", ".join("?" * count)
