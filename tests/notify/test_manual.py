"""The event and the plugin in docs/channels.md work. Its job files are checked with those of the other pages."""

import json
import re

from monitor.events import Event
from tests.support.processes import ROOT

MANUAL = (ROOT / "docs/channels.md").read_text(encoding="utf-8")


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_event_has_the_documented_shape():
    [example] = examples("json")
    assert Event.from_bytes(example.encode()).to_json() == json.loads(example)


def test_the_plugin_is_found_through_its_entry_point(warden, site, tmp_path, monkeypatch):
    (info := tmp_path / "my_package-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my_package\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[pagewarden.channels]\npager = my_package:Pager\n")
    (tmp_path / "my_package.py").write_text(*examples("python"))
    monkeypatch.syspath_prepend(tmp_path)
    site["/"] = "ok"
    warden.write(channels={"beeper": {"type": "pager", "url": site.url()}})
    warden.cli("notify-test", "-c", warden.jobs_file)
    assert json.loads(site.hits[0].body)["text"].startswith("Pagewarden test changed\n")
