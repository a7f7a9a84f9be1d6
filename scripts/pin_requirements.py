"""Print requirements.txt: the installed version of each runtime dependency, direct or not."""

import tomllib
from collections.abc import Iterable
from importlib.metadata import requires, version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def closure(direct: Iterable[str]) -> dict[str, str]:
    """Each needed package, with the marker that the project itself gives it."""
    found: dict[str, str] = {}
    visited: set[tuple[str, str]] = set()
    waiting = [(Requirement(line), "", True) for line in direct]
    for requirement, extra, is_direct in waiting:
        if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
            continue
        name = canonicalize_name(requirement.name)
        found.setdefault(name, f"; {requirement.marker}" if is_direct and requirement.marker else "")
        for wanted in {(name, each) for each in ("", *requirement.extras)} - visited:
            visited.add(wanted)
            waiting += [(Requirement(line), wanted[1], False) for line in requires(name) or ()]
    return found


def main() -> None:
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    print("# The tested versions of the runtime dependencies. `make requirements` writes this from pyproject.toml.")
    for name, marker in sorted(closure(project["dependencies"]).items()):
        print(f"{name}=={version(name)}{marker}")


if __name__ == "__main__":
    main()
