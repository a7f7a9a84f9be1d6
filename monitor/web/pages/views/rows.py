"""A watch's `for_each` table."""

from fastapi import APIRouter, Response

from monitor.console import jobs
from monitor.console.errors import ConsoleError
from monitor.web.pages.forms.sheet import Grid, as_csv, grid_of, read_rows, rows_of
from monitor.web.pages.views.watch import watch_page
from monitor.web.pages.visit import EditorVisit, ViewerVisit, Visit

router = APIRouter()

_MOST_CELLS = 1500  # a larger table is edited as text


@router.get("/watches/{key}/rows")
def show_rows(visit: ViewerVisit, key: str, view: str = "") -> Response:
    job = jobs.get_job(visit.store, key)
    grid = grid_of(job.rows)
    if view == "text" or not 0 < sum(map(len, grid)) <= _MOST_CELLS:
        return watch_page(visit, "rows.html", job, grid=(), csv=as_csv(grid), revision=job.revision)
    spare = [[""] * len(grid[0])] if visit.can_edit and job.summary.editable else []
    return watch_page(visit, "rows.html", job, grid=grid + spare, revision=job.revision)


@router.post("/watches/{key}/rows")
def save_rows(visit: EditorVisit, key: str) -> Response:
    grid, text, revision = _typed_grid(visit), visit.field("csv"), visit.field("revision")
    job = jobs.get_job(visit.store, key)
    try:
        rows = rows_of(grid) if grid else read_rows(visit.upload("file") or text, next(iter(job.rows), ()))
        jobs.set_rows(visit.store, key, rows, revision)
    except ConsoleError as error:
        return watch_page(visit, "rows.html", job, error, grid=grid, csv=text, revision=revision)
    return visit.go(f"/watches/{key}/rows", "saved")


def _typed_grid(visit: Visit) -> Grid:
    header, cells = (list(map(str, visit.form.getlist(name))) for name in ("column", "cell"))
    if not header:
        return []
    rows = [cells[at : at + len(header)] for at in range(0, len(cells), len(header))]
    return [header, *(rows or [[""] * len(header)])]
