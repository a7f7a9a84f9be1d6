"""When trouble with a job is worth an event."""

from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveInt, WithJsonSchema

from monitor.fields import parse_duration
from monitor.model import Model


def _duration_or_off(value: object) -> float:
    return 0 if str(value).lower() in ("false", "off", "no", "never") else parse_duration(value)


Silence = Annotated[float, BeforeValidator(_duration_or_off), WithJsonSchema({"type": ["string", "number", "boolean"]})]


class Alerts(Model):
    """When trouble is worth an event."""

    failures: PositiveInt = Field(default=3, description="Failed checks in a row before a `failed` event.")
    silent: Silence | None = Field(
        default=None,
        description="Time without anything new before a `silent` event, or false. Lists and quotes have a default.",
    )
