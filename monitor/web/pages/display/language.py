"""The console's words in the reader's language. The English text is the key into `locales/`."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import yaml

from monitor.events import Language

LANGUAGES: dict[Language, str] = {"en": "English", "zh": "中文"}


def phrase(text: str) -> str:
    """Marks text that is translated later, so that the test of the catalogue finds it."""
    return text


@cache
def catalogue(language: Language) -> dict[str, str]:
    if language == "en":
        return {}
    return dict(yaml.safe_load((files("monitor.web") / "locales" / f"{language}.yaml").read_text(encoding="utf-8")))


@dataclass(frozen=True)
class Translator:
    language: Language

    def say(self, text: str, /, **values: object) -> str:
        return catalogue(self.language).get(text, text).format(**values)

    def count(self, one: str, many: str, count: int, /, **values: object) -> str:
        """Chinese has no singular, so only `many` is translated."""
        return self.say(one if count == 1 and self.language == "en" else many, count=f"{count:,}", **values)


def choose_language(chosen: str | None, accept_language: str) -> Language:
    """The reader's own choice, or else the first that the browser asks for. Browsers list the best first."""
    asked = (part.split(";")[0].split("-")[0].strip().lower() for part in accept_language.split(","))
    return next((known for name in (chosen, *asked) for known in LANGUAGES if known == name), "en")
