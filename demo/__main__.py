"""`make demo`: watch the sample site, change it, and watch it again."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console

from demo.site import SampleSite

_HERE = Path(__file__).parent
_console = Console()


def main() -> None:
    site = SampleSite()
    with tempfile.TemporaryDirectory(prefix="pagewarden-demo-") as name:
        folder = Path(name)
        jobs = folder / "demo.yaml"
        template = (_HERE / "jobs.yaml").read_text(encoding="utf-8")
        jobs.write_text(template.replace("${DEMO_SITE}", site.origin), encoding="utf-8")
        env = {key: value for key, value in os.environ.items() if not key.startswith("PAGEWARDEN_")}
        env["PAGEWARDEN_STORE"] = f"sqlite:///{folder}/store.db"
        crawl = ("scrapy", "crawl", "watch", "-a", f"jobs={jobs}", "-L", "WARNING")

        _step(f"A sample finance site is up at {site.origin}. The first crawl stores baselines.", crawl, env)
        site.edition = 1
        _step("The site has changed. The second crawl reports what really did.", crawl, env)
        _step("One page changed by noise alone, and was held back.", ("monitor", "explain", "About us"), env)
        _step("The store remembers how each check went.", ("monitor", "status"), env)
    print("\nThe jobs are in demo/jobs.yaml. Write your own, then: .venv/bin/pagewarden run --config FILE")


def _step(story: str, command: tuple[str, ...], env: dict[str, str]) -> None:
    _console.print(f"\n{story}", style="bold", highlight=False, soft_wrap=True)
    shown = shlex.join(command).replace("monitor", "pagewarden", 1)
    _console.print(f"$ {shown}\n", style="dim", highlight=False, soft_wrap=True)
    if status := subprocess.run([sys.executable, "-m", *command], cwd=_HERE.parent, env=env, check=False).returncode:
        sys.exit(status)


if __name__ == "__main__":
    main()
