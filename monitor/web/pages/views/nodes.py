"""The nodes, and what each is checking."""

from fastapi import APIRouter, Response

from monitor.console.inbox import newest_seq
from monitor.console.sources import list_nodes
from monitor.web.pages.visit import ViewerVisit

router = APIRouter()


@router.get("/nodes")
def show_nodes(visit: ViewerVisit) -> Response:
    nodes = [each.heartbeat for each in list_nodes(visit.store)]
    return visit.page("nodes.html", nodes=nodes, newest=newest_seq(visit.store))
