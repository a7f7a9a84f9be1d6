"""Installed plugins, found through their entry points."""

import subprocess
import sys

from tests.support.processes import ROOT

PLUGINS = """
from monitor.analysis import Analysis, Analyzer
from monitor.detect.strategies import Strategy
from monitor.extract.document import Source
from monitor.extract.processors import Processor

class Shout(Processor):
    def apply(self, document, warnings):
        return Source([line.text.upper() for line in document.lines()])

class AtLeast(Strategy):
    lines: int

    def objection(self, delta):
        return None if len(delta.added) >= self.lines else "too few lines"

class Gloomy(Analyzer):
    def analyze(self, title, text, entities=()):
        assert title != "fatal"
        return Analysis(summary=title, sentiment="negative", score=-1)
"""
ENTRY_POINTS = """
[pagewarden.processors]
shout = extras:Shout
[pagewarden.strategies]
at_least = extras:AtLeast
[pagewarden.analyzers]
gloomy = extras:Gloomy
"""


def crawl_with_plugins(warden):
    """As a process of its own from the start, so that PYTHONPATH counts."""
    info = warden.folder / "extras-1.0.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: extras\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    (warden.folder / "extras.py").write_text(PLUGINS)
    command = [sys.executable, "-m", "monitor", "run", "--config", warden.jobs_file]
    subprocess.run(command, cwd=ROOT, env=warden.env | {"PYTHONPATH": str(warden.folder)}, check=True)
    return {event["job"]: event for event in warden.new_events()}


def test_a_processor_a_strategy_and_an_analyzer(warden, site):
    items = {"select": "li", "fields": {"title": "::text"}}
    warden.write(
        {"name": "loud", "url": site.url(), "processor": "shout", "diff": {"type": "at_least", "lines": 1}},
        {"name": "picky", "url": site.url(), "diff": {"type": "at_least", "lines": 3}},
        {"name": "list", "url": site.url(), "items": items, "analyzer": "gloomy"},
    )
    for page in ("<li>old", "<li>old<li>new<li>fatal"):
        site["/"] = page
        events = crawl_with_plugins(warden)
    assert (events.keys(), events["loud"]["added"]) == ({"loud", "list"}, ["NEW", "FATAL"])
    new, fatal = events["list"]["items"]["added"]
    assert (new["analysis"]["sentiment"], fatal) == ("negative", {"title": "fatal"})
    assert "the analyzer gloomy raised AssertionError" in events["list"]["warnings"][0]
