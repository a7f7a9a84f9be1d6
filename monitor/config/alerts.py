"""When trouble with a job is worth an event."""

from pydantic import Field, PositiveInt

from monitor.model import Model


class Alerts(Model):
    """When trouble is worth an event."""

    failures: PositiveInt = Field(default=3, description="Failed checks in a row before a `failed` event.")
