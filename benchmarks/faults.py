"""The long fault test: `python -m benchmarks.faults`. It needs mongod and redis-server, as the tests do."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from pkgutil import resolve_name

PAGES, HOSTS, DELAY = 2000, 20, 0.25


def main() -> None:
    trial = resolve_name("tests.support.faults:Trial")  # by name, because the tests have no type annotations
    with tempfile.TemporaryDirectory() as folder:
        tally = trial(Path(folder), PAGES, HOSTS, DELAY).run()
    for name, value in asdict(tally).items():
        print(f"{name.replace('_', ' '):20} {value:,}")
    raise SystemExit(not tally.holds)


if __name__ == "__main__":
    main()
