"""The ways an event can reach someone, one file each."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TextIO

from monitor.errors import PagewardenError
from monitor.events import Event
from monitor.model import Plugin
from monitor.registry import Registry

if TYPE_CHECKING:
    from monitor.net.client import HttpClient


class DeliveryError(PagewardenError):
    """The message did not arrive. `permanent` says that sending it again as it is cannot help."""

    def __init__(self, message: str, *, permanent: bool = False, retry_after: float = 0) -> None:
        super().__init__(message)
        self.permanent = permanent
        self.retry_after = retry_after


@dataclass(frozen=True)
class Surroundings:
    """What a channel may use to send."""

    http: "HttpClient"
    terminal: TextIO
    base: Path  # where relative paths start


class Channel(Plugin):
    """Its fields are the options that a job file may give it."""

    address: ClassVar[tuple[str, ...]] = ()  # the options that say where messages go

    @abstractmethod
    async def send(self, event: Event, surroundings: Surroundings) -> None:
        """Return once the message is safely there, or raise DeliveryError."""


CHANNELS: Registry[Channel] = Registry(
    "channel type",
    "pagewarden.channels",
    {
        "terminal": "monitor.notify.channels.terminal:Terminal",
        "file": "monitor.notify.channels.file:File",
        "webhook": "monitor.notify.channels.webhook:Webhook",
        "email": "monitor.notify.channels.email:Email",
    },
)
