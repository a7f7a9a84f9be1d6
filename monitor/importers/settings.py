"""A mapping from another program's file, read by type. It remembers which keys nobody asked for."""

from typing import Any

from monitor.importers.draft import UntranslatableError


class Settings:
    def __init__(self, values: object, name: str = "this") -> None:
        if not isinstance(values, dict) and values:
            raise UntranslatableError(f"{name} should be a mapping of keys to values")
        self.values: dict[str, Any] = {str(key): value for key, value in values.items()} if values else {}  # type: ignore[attr-defined]
        self._asked: set[str] = set()

    def get(self, key: str) -> Any:
        self._asked.add(key)
        return self.values.get(key)

    def skip(self, *keys: str) -> None:
        self._asked.update(keys)

    def unread(self) -> list[str]:
        return [key for key, value in self.values.items() if key not in self._asked and value is not None]

    def flag(self, key: str, default: bool = False) -> bool:
        return default if (value := self.get(key)) is None else bool(value)

    def text(self, key: str, default: str = "") -> str:
        return default if (value := self.get(key)) is None else as_text(value, key)

    def required(self, key: str) -> str:
        if not (text := self.text(key)):
            raise UntranslatableError(f"`{key}` is missing")
        return text

    def number(self, key: str, default: float = 0) -> float:
        if not (text := self.text(key).strip()):
            return default
        try:
            if 0 <= (number := float(text)) < 1e15:
                return int(number) if number.is_integer() else number
        except ValueError:
            pass
        raise UntranslatableError(f"`{key}` should be a number from 0 up, not {text!r}")

    def texts(self, key: str) -> list[str]:
        """Those that aren't blank; one may stand for a list."""
        value = self.get(key) or []
        texts = (as_text(each, key) for each in (value if isinstance(value, list) else [value]) if each is not None)
        return [text for text in texts if text.strip()]

    def section(self, key: str) -> "Settings":
        return Settings(self.get(key), f"`{key}`")

    def pairs(self, key: str) -> dict[str, str]:
        return {name: as_text(value, key) for name, value in self.section(key).values.items() if value is not None}


def as_text(value: object, key: str) -> str:
    if isinstance(value, dict | list | set | tuple | bytes):
        raise UntranslatableError(f"`{key}` should hold text, not a list or mapping")
    return str(value)
