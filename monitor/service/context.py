"""What the service's HTTP routes are given."""

from dataclasses import dataclass

from monitor.options import Options
from monitor.service.supervisor import Supervisor
from monitor.store import Store


@dataclass(frozen=True)
class Context:
    store: Store  # its calls block, and may come from any thread
    options: Options
    supervisor: Supervisor
    host: str = "127.0.0.1"
    port: int = 0
