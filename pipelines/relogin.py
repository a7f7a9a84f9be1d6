"""Logs in again, once, when a check has failed on a session from an earlier run."""

from typing import Any

from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem

from monitor.crawl.context import Component
from monitor.crawl.visits import Again, Visit


class ReloginPipeline(Component):
    def process_item(self, item: Any) -> Any:
        visit = ItemAdapter(item).get("visit")
        if not (isinstance(visit, Visit) and visit.session and visit.may_need_login):
            return item
        if visit.session.is_open and not visit.session.is_fresh:  # or another row has seen to it
            visit.session.reset()
        self.count("relogins")
        visit.end(Again(visit.check.again()))
        raise DropItem("the session is opened again", log_level="DEBUG")
