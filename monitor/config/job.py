"""One job, as a job file may write it."""

from functools import cached_property
from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveInt

from monitor.config.alerts import Alerts
from monitor.config.fetcher import Fetcher
from monitor.config.plugins import AnyChannel, Processors, Strategies
from monitor.config.schedule import Schedule, ScheduleField
from monitor.detect.strategies import Auto, auto_among
from monitor.extract.processors import Processor
from monitor.extract.processors.select import CssSelect
from monitor.extract.selectors import Css
from monitor.fields import Duration, HttpUrl, Many, Name, TimeZone
from monitor.model import Model


class Keep(Model):
    """How much history is kept."""

    count: PositiveInt | None = None
    age: Duration | None = None


def _count_or_age(value: object) -> object:
    if isinstance(value, dict):
        return value
    return {"count": value} if isinstance(value, int) or str(value).isdigit() else {"age": value}


class Job(Model):
    """One page, feed or API to watch."""

    id: Name | None = Field(default=None, description="Names the job's history. Defaults to `name`.")
    name: Name | None = Field(default=None, description="Shown in alerts. Defaults to `url`.")
    url: HttpUrl
    active: bool = True
    tags: Many[Name] = ()
    priority: int = Field(default=0, ge=-1000, le=1000, description="Higher ones are fetched first.")
    schedule: ScheduleField = Field(
        default_factory=lambda: Schedule(3600), description="An interval such as 5m, a cron line, or a list of those."
    )
    timezone: TimeZone = "UTC"
    fetcher: Fetcher = Field(default_factory=Fetcher)
    select: Css | None = Field(default=None, description="A CSS selector: short for a first css_select step.")
    processor: Processors = ()
    diff: Strategies = Field(default_factory=lambda: (Auto(type="auto"),), min_length=1)
    notifier: Many[AnyChannel] = Field(default=(), description="Channels, or their names. Defaults to the terminal.")
    alerts: Alerts = Field(default_factory=Alerts)
    keep: Annotated[Keep, BeforeValidator(_count_or_age, json_schema_input_type=Keep | int | str)] = Field(
        default_factory=lambda: Keep(count=1000)
    )

    @cached_property
    def steps(self) -> tuple[Processor, ...]:
        selection = [CssSelect(type="css_select", selector=self.select)] if self.select else []
        return (*selection, *self.processor)

    @cached_property
    def auto(self) -> Auto | None:
        """The options of the noise rules; None if the job compares exactly."""
        return auto_among(self.diff)

    @property
    def confirm_after(self) -> float | None:
        """The pause before a second look at a change; None if the job takes none."""
        return max((strategy.confirm for strategy in self.diff if strategy.confirm is not None), default=None)
