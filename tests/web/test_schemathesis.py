"""Generated requests against the OpenAPI document."""

import subprocess
import sys

import pytest

from monitor.console import channels, jobs, preview
from monitor.web.api import PREFIX
from tests.support.announcements import announce

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.fixture
def _nothing_goes_out(monkeypatch):
    """No worker runs here, so only a preview or a channel's test could act on a generated address."""

    async def unsent(*_, **__):
        return channels.Trial(False, "not sent")

    monkeypatch.setattr(preview, "_run", lambda *_: preview.Preview("not fetched"))
    monkeypatch.setattr(channels, "_try", unsent)


@pytest.mark.usefixtures("_nothing_goes_out")
def test_no_generated_request_breaks_the_api(each_console, tmp_path):
    console, token = each_console, each_console.token("admin")
    job = jobs.create_job(console.store, {"name": "news", "url": "https://example.invalid/"})
    event = announce(console.store, "利率 rose", group="console")
    channels.save_channel(console.store, "admin", "hook", {"type": "webhook", "url": "https://example.invalid/"})
    known = {"path.key": job.summary.key, "path.event_id": event.id, "path.name": "hook"}
    config = tmp_path / "schemathesis.toml"
    config.write_text("[parameters]\n" + "".join(f'"{name}" = "{value}"\n' for name, value in known.items()))
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        f"--config-file={config}",
        "run",
        f"{console.url}/openapi.json",
    ]
    command += [f"--header=Authorization: Bearer {token}", f"--checks={CHECKS}", f"--include-path-regex=^{PREFIX}"]
    command += ["--phases=fuzzing", "--max-examples=5", "--seed=8", "--generation-database=none", "--no-shrink"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    operations = sum(map(len, (item for path, item in console.app.openapi()["paths"].items() if PREFIX in path)))
    assert f"Tested: {operations}" in done.stdout
