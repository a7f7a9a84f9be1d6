"""What the service's HTTP routes are given."""

from dataclasses import dataclass

from monitor.options import Options
from monitor.service.supervisor import Supervisor


@dataclass(frozen=True)
class Context:
    options: Options
    supervisor: Supervisor
    host: str = "127.0.0.1"
    port: int = 0
