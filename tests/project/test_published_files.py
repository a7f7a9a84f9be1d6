"""Files that are generated, or that users copy from."""

import json
import re
import subprocess
import sys
import tomllib

import jsonschema
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from monitor.config.loader import load_jobs
from monitor.config.schema import job_file_schema
from tests.support.processes import ROOT

SCHEMA = json.loads((ROOT / "docs/job-file.schema.json").read_text(encoding="utf-8"))
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(text, id=f"{page.name}-{number}")
    for page in MANUAL
    for number, text in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
    if re.search(r"^jobs:", text, re.MULTILINE)
]


def test_the_published_schema_is_current():
    assert json.loads(json.dumps(job_file_schema())) == SCHEMA, "run `make schema`"


@pytest.mark.parametrize("path", sorted(ROOT.glob("jobs/**/*.yaml")), ids=lambda path: path.name)
def test_the_schema_accepts_the_example_jobs(path):
    jsonschema.validate(yaml.safe_load(path.read_text(encoding="utf-8")), SCHEMA)


@pytest.mark.parametrize(
    "job", [{"selct": "p"}, {"fetcher": {"retries": "many"}}, {"processor": [{"type": "truncate", "lenght": 1}]}]
)
def test_the_schema_rejects_mistakes(job):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"jobs": [{"url": "https://example.com/", **job}]}, SCHEMA)


@pytest.mark.parametrize("text", EXAMPLES)
def test_the_manuals_job_files_are_valid(text, tmp_path, monkeypatch):
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "https://example.com/hook" if name.endswith("URL") else "whsec_c2VjcmV0c2VjcmV0")
    for page in MANUAL:
        for name, code in re.findall(r"```\w+\n# (\w+\.\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
            (tmp_path / name).write_text(code, encoding="utf-8")
    (tmp_path / "example.yaml").write_text(text, encoding="utf-8")
    assert load_jobs(tmp_path / "example.yaml").mistakes == []
    jsonschema.validate(yaml.safe_load(text), SCHEMA)


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_requirements_pin_every_dependency():
    lines = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    pins = {pin.name: next(iter(pin.specifier)).version for pin in map(Requirement, lines)}
    for needed in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert pins[canonicalize_name(needed.name)] in needed.specifier, "run `make requirements`"


def test_the_demo_shows_its_alerts():
    result = subprocess.run([sys.executable, "-m", "demo"], cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    for shown in (
        "Fee schedule changed",
        "贷款利率 changed",
        "示例银行发布业绩预告",
        "Negative",
        "AAA price 20 → 18",
        "counter",
    ):
        assert shown in result.stdout
