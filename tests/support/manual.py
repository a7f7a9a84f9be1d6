"""The READMEs and docs/, as tests read them."""

import re

from tests.support.processes import ROOT

READMES = [ROOT / "README.md", ROOT / "README.zh-CN.md"]
PAGES = [*READMES, *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page, language):
    return [code for kind, code in FENCED.findall(text_of(page)) if kind == language]


def save_files(page, folder):
    """The examples whose first line is a comment that names their file."""
    for _, code in FENCED.findall(text_of(page)):
        if name := re.match(r"# (\w+\.\w+)\n", code):
            (folder / name[1]).write_text(code, encoding="utf-8")


def on_loopback(job_file, site):
    """The job file with `site` in place of example.com, and no pacing."""
    moved = job_file.replace("https://example.com", site.origin)
    assert set(re.findall(r"https?://[^/\s]+", moved)) == {site.origin}
    return moved + "defaults: {fetcher: {delay: 0}}\n"
