"""The event in docs/channels.md. Its job files are checked with those of the other pages."""

import json

from monitor.events import Event
from tests.support.manual import examples


def test_the_event_has_the_documented_shape():
    [example] = examples("docs/channels.md", "json")
    assert Event.from_bytes(example.encode()).to_json() == json.loads(example)
