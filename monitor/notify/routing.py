"""Which deliveries an event needs, and how a stored one becomes a channel again."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from monitor.events import Event
from monitor.hashing import fingerprint
from monitor.model import Location
from monitor.notify.channels import CHANNELS, Channel, DeliveryError
from monitor.secrets import expand
from monitor.store.outbox import Delivery

TERMINAL = {"type": "terminal"}


def deliveries_for(event: Event, channels: Iterable[dict[str, Any]], base: str, at: float) -> list[Delivery]:
    """`channels` are definitions as the job file has them, so no secret from the environment is stored."""
    unique = {fingerprint(event.id, channel): channel for channel in channels}
    return [
        Delivery(key, event.id, event.group, event.job, _destination(event.group, channel), channel, base, at)
        for key, channel in unique.items()
    ]


def resolve(delivery: Delivery) -> Channel:
    """With this process's variables. Another process may succeed where this one fails."""

    def refuse(_: Location, variable: str) -> None:
        raise DeliveryError(f"the channel needs the environment variable {variable}, which is not set")

    definition = expand(delivery.channel, refuse)
    try:
        return CHANNELS.get(definition["type"]).model_validate(definition)
    except ValidationError as error:
        raise DeliveryError(f"the channel is not valid here: {error.errors()[0]['msg']}") from None
    except ValueError as error:
        raise DeliveryError(str(error)) from None


def _destination(group: str, channel: dict[str, Any]) -> str:
    """The group counts because two job files may be run with different values for one variable."""
    address = [channel.get(option) for option in CHANNELS.get(channel["type"]).address]
    return fingerprint(group, channel["type"], address)
