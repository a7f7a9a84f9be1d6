"""An HTML table as named columns, with merged cells spread out."""

from monitor.errors import ExtractError
from monitor.extract.parsing import Element
from monitor.extract.records.limits import check_count
from monitor.extract.records.picking import element_text

_MAX_COLUMNS = 1000
_MAX_CELLS = 2_000_000

Grid = list[list[Element | None]]


def main_table(roots: list[Element]) -> Element | None:
    """The largest table that holds data rather than other tables; one with header cells goes first."""
    tables = [table for root in roots for table in root.iter("table")]
    innermost = [table for table in tables if table.find(".//table") is None]
    return max(innermost, key=_weight, default=None)


def _weight(table: Element) -> int:
    return sum(1 for _ in table.iter("td", "th")) * (1 if table.find(".//th") is None else 4)


def read_table(table: Element) -> tuple[list[str], Grid]:
    """The column names and the rows below them. Stacked headers are joined with a space."""
    rows = [row for row in table.iter("tr") if next(row.iterancestors("table"), table) is table]
    check_count(len(rows), "table rows")
    grid = _spread(rows)
    width = max(map(len, grid), default=0)
    # One cell across the whole table is a title, a section's name or "no records".
    grid = [row for row in grid if row and (width == 1 or len(set(row)) > 1)]
    if not grid:
        return [], []
    depth = next((index for index, row in enumerate(grid) if not _is_header(row)), len(grid)) or 1
    padded = [row + [None] * (width - len(row)) for row in grid]
    stacks = zip(*padded[:depth], strict=True)
    names = [" ".join(dict.fromkeys(filter(None, map(cell_text, stack)))) for stack in stacks]
    return names, padded[depth:]


def cell_text(cell: Element | None) -> str:
    return "" if cell is None else element_text(cell)


def _is_header(row: list[Element | None]) -> bool:
    cells = [cell for cell in row if cell is not None and cell_text(cell)]
    return all(cell.tag == "th" or next(cell.iterancestors("thead", "table"), cell).tag == "thead" for cell in cells)


def _spread(rows: list[Element]) -> Grid:
    places: list[dict[int, Element]] = [{} for _ in rows]
    filled = 0
    for top, row in enumerate(rows):
        left = 0
        for cell in row.iterchildren("td", "th"):
            while left in places[top]:
                left += 1
            columns = range(left, left + _span(cell, "colspan"))
            for covered in places[top : top + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(columns, cell))
                filled += len(columns)
            if filled > _MAX_CELLS or columns.stop * len(rows) > _MAX_CELLS:
                raise ExtractError(f"the table has more than {_MAX_CELLS:,} cells")
    # A title may claim more columns than there are.
    width = max((max(row) + 1 for row in places if len(set(row.values())) > 1), default=1)
    return [[row.get(column) for column in range(width)] if len(row) > 1 or width == 1 else [] for row in places]


def _span(cell: Element, name: str) -> int:
    written = cell.get(name, "").strip()
    return min(max(int(written[:5]), 1), _MAX_COLUMNS) if written.isdecimal() else 1
