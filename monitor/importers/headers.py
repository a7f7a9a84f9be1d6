"""Another program's request headers, as a job sends them."""

from collections.abc import Mapping


def split_headers(headers: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """Those for `headers`, and the user agents. Pagewarden itself asks for the compressions that it can undo."""
    kept = {name: value for name, value in headers.items() if name.lower() not in ("user-agent", "accept-encoding")}
    return kept, [value for name, value in headers.items() if name.lower() == "user-agent"]
