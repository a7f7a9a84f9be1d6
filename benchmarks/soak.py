"""Does memory level off under `pagewarden serve`? Linux only, and nothing leaves loopback.

python benchmarks/soak.py [--checks 50000] [--warm-up 10000] [--jobs 500]
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from prometheus_client.parser import text_string_to_metric_families

ALLOWED_GROWTH = 0.05
_KINDS = ("text", "etag", "clock", "rows", "flaky")
_PROSE = "".join(f"<p>Paragraph {n} of the notice sets out terms that seldom change at all.</p>" for n in range(40))
_PATIENCE_SECONDS = 120


class Sample(NamedTuple):
    checks: int
    serve_mb: float
    worker_mb: float
    worker_files: int


class Pages(BaseHTTPRequestHandler):
    """Each page changes on every tenth request, to a text that it never had before. A POST is the webhook."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    hits: Counter[str] = Counter()  # noqa: RUF012

    def do_GET(self) -> None:
        self.hits[self.path] += 1
        kind, hits = self.path.split("/")[1], self.hits[self.path]
        edition = (hits + sum(self.path.encode())) // 10
        page = f"<h1>Notice {self.path}</h1><p>The fee is {edition + 100} dollars.</p>{_PROSE}"
        if kind == "robots.txt":
            self._reply(404)
        elif kind == "flaky" and hits % 7 == 0:
            self._reply(500)
        elif kind == "etag":
            is_same = self.headers["If-None-Match"] == f'"{edition}"'
            self._reply(304 if is_same else 200, "" if is_same else page, ETag=f'"{edition}"')
        elif kind == "rows":
            self._reply(200, json.dumps([{"id": n, "price": n + edition} for n in range(5)]), "application/json")
        else:
            self._reply(200, page + (f"<p>Page generated at {time.ctime()}</p>" if kind == "clock" else ""))

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self._reply(200)

    def _reply(self, status: int, body: str = "", kind: str = "text/html; charset=utf-8", **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def job_file(origin: str, count: int) -> dict[str, Any]:
    rows = {"items": {"select": "$[*]", "key": "id", "fields": {"id": "$.id", "price": "$.price"}}}
    kinds = (_KINDS[number % len(_KINDS)] for number in range(count))
    jobs = [{"url": f"{origin}/{kind}/{n}", **(rows if kind == "rows" else {})} for n, kind in enumerate(kinds)]
    notifier = [{"type": "file", "path": "events.jsonl"}, {"type": "webhook", "url": f"{origin}/hook"}]
    defaults = {"schedule": "1s", "fetcher": {"delay": 0, "retries": 0}, "keep": 5, "notifier": notifier}
    return {"defaults": defaults, "jobs": jobs}


@contextmanager
def service(folder: Path, jobs: int) -> Iterator[int]:
    """Gives its port."""
    site = ThreadingHTTPServer(("127.0.0.1", 0), Pages)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    (folder / "soak.json").write_text(json.dumps(job_file(f"http://127.0.0.1:{site.server_port}", jobs)))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PAGEWARDEN_")}
    env |= {"PAGEWARDEN_STORE": f"sqlite:///{folder}/store.db", "PAGEWARDEN_ALLOW_NETWORKS": "127.0.0.1/32"}
    env |= {"PAGEWARDEN_OPEN_METRICS": "1"}
    command = [sys.executable, "-m", "monitor", "serve", f"--config={folder}/soak.json", f"--port={port}"]
    with subprocess.Popen(command, env=env | {"PAGEWARDEN_MIN_INTERVAL": "0"}, stderr=subprocess.DEVNULL) as process:
        try:
            yield port
        finally:
            process.terminate()
    site.shutdown()


def scrape(port: int) -> Counter[str]:
    """Each metric, summed and by its label; empty while the service starts."""
    figures: Counter[str] = Counter()
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    with suppress(ConnectionError):
        connection.request("GET", "/metrics")
        for family in text_string_to_metric_families(connection.getresponse().read().decode()):
            for sample in family.samples:
                figures.update(dict.fromkeys((sample.name, *sample.labels.values()), int(sample.value)))
    connection.close()
    return figures


def follow(port: int, checks: int) -> tuple[list[Sample], Counter[str]]:
    samples, moved_at = [Sample(0, 0, 0, 0)], time.monotonic()
    while samples[-1].checks < checks:
        time.sleep(0.5)
        figures = scrape(port)
        if figures["pagewarden_crawler_failures_total"]:
            sys.exit("the worker was restarted, which would hide a leak")
        if (done := figures["pagewarden_checks_total"]) > samples[-1].checks:
            serve, worker = (figures[f"{each}process_resident_memory_bytes"] for each in ("", "pagewarden_worker_"))
            samples.append(Sample(done, serve / 1e6, worker / 1e6, figures["pagewarden_worker_process_open_fds"]))
            moved_at = time.monotonic()
            print(*samples[-1], file=sys.stderr)
        elif time.monotonic() - moved_at > _PATIENCE_SECONDS:
            sys.exit(f"no check was made for {_PATIENCE_SECONDS} s")
    return samples[1:], figures


def memory(samples: list[Sample], name: str) -> dict[str, float]:
    """Medians of the first and the last tenth of the samples, so that no single spike decides."""
    values, tenth = [getattr(sample, name) for sample in samples], max(1, len(samples) // 10)
    first, last = statistics.median(values[:tenth]), statistics.median(values[-tenth:])
    return {"first": round(first, 1), "last": round(last, 1), "peak": round(max(values), 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in (("--checks", 50_000), ("--warm-up", 10_000), ("--jobs", 500)):
        parser.add_argument(flag, type=int, default=default)
    asked = parser.parse_args()
    if not (0 <= asked.warm_up < asked.checks and asked.jobs > 0):
        parser.error("--checks must be more than --warm-up, and --jobs at least 1")
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, service(Path(folder), asked.jobs) as port:
        samples, figures = follow(port, asked.checks)
    warm = [sample for sample in samples if sample.checks >= asked.warm_up]
    used = {name: memory(warm, name) for name in Sample._fields[1:]}
    is_level = all(used[name]["last"] <= used[name]["first"] * (1 + ALLOWED_GROWTH) for name in Sample._fields[1:3])
    counts = {name: figures[name] for name in ("baseline", "same", "not_modified", "noise", "changed", "error")}
    totals = {"checks": samples[-1].checks, "delivered": figures["pagewarden_delivered_total"], "outcomes": counts}
    print(json.dumps(totals | used | {"seconds": round(time.monotonic() - began), "level": is_level}, indent=1))
    sys.exit(0 if is_level else 1)


if __name__ == "__main__":
    main()
