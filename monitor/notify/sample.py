"""The event with which a channel is tried out."""

import time
from uuid import uuid4

from monitor.events import Event, timestamp


def sample_event(group: str) -> Event:
    old, new = "Sample price: 20", "Sample price: 18"
    return Event(
        id=uuid4().hex,
        kind="changed",
        group=group,
        job="notify-test",
        name="Pagewarden test",
        url="https://example.com/",
        tags=["test"],
        at=timestamp(time.time()),
        summary="Sample price: [20 → 18]",
        added=[new],
        removed=[old],
        diff=f"--- before\n+++ after\n@@ -1 +1 @@\n-{old}\n+{new}",
    )
