"""The tables of each store format, for code that handles all of them alike."""

from monitor.store import migrations
from monitor.store.tables import Table


def newest_format() -> int:
    return len(migrations.STEPS)


def steps_to(store_format: int) -> tuple[tuple[Table, ...], ...]:
    migrations.refuse_newer(store_format)
    return migrations.STEPS[:store_format]


def tables_at(store_format: int) -> list[Table]:
    return list({table.name: table for step in steps_to(store_format) for table in step}.values())


def columns_of(table: Table) -> dict[str, type]:
    """With those that every table, and every sequenced one, has."""
    return {"id": str, **({"seq": int} if table.sequenced else {}), **table.columns}
