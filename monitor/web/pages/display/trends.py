"""What the wallboard shows, counted from events."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from monitor.events import Event
from monitor.web.pages.display.entries import Story, stories_in
from monitor.web.pages.display.times import seconds_of

_MAX_COMPANIES_IN_A_PAIRING = 10  # a market round-up names everyone, and links no two of them


class News(NamedTuple):
    """One new entry, or one change of a page that has no entries."""

    at: float
    event: Event
    story: Story | None


class Keyword(NamedTuple):
    word: str
    now: int
    before: int


@dataclass(frozen=True)
class Period:
    start: float
    step: float
    steps: int

    @classmethod
    def up_to(cls, now: float, step: float, steps: int, utc_offset: float = 0) -> "Period":
        """Its steps begin on the reader's own hours or days, and the last holds `now`."""
        return cls(now - (now + utc_offset) % step - (steps - 1) * step, step, steps)

    @property
    def earlier_start(self) -> float:
        return self.start - self.step * self.steps

    @property
    def starts(self) -> list[float]:
        return [self.start + at * self.step for at in range(self.steps)]

    def tally(self, news: Iterable[News]) -> list[int]:
        counts = Counter(min(int((each.at - self.start) // self.step), self.steps - 1) for each in news)
        return [counts[at] for at in range(self.steps)]


@dataclass(frozen=True)
class Trends:
    headlines: list[News]  # newest first
    volume: list[int]
    sentiment: dict[str, list[int]]
    keywords: list[Keyword]
    companies: list[tuple[str, Counter[str]]]  # the most mentioned first, with their stories by sentiment
    pairs: list[tuple[tuple[str, str], int]]


def trends(events: Iterable[Event], period: Period) -> Trends:
    """Events of the period before `period` serve only to tell which keywords are rising."""
    news = sorted((each for event in events for each in _news_in(event)), key=lambda each: -each.at)
    current = [each for each in news if each.at >= period.start]
    stories = [each.story for each in current if each.story]
    earlier = [each.story for each in news if each.story and period.earlier_start <= each.at < period.start]
    sentiment = {
        label: period.tally(each for each in current if each.story and each.story.sentiment == label)
        for label in ("negative", "neutral", "positive")
    }
    keywords = _rising(stories, earlier)
    return Trends(current, period.tally(current), sentiment, keywords, _by_company(stories), _pairs(stories))


def _news_in(event: Event) -> list[News]:
    if event.kind != "changed":
        return []
    at, stories = seconds_of(event.at), stories_in(event)
    if not stories:
        return [News(at, event, None)]
    return [News(at, event, story) for story in stories if not story.is_duplicate]


def _rising(stories: Sequence[Story], earlier: Sequence[Story]) -> list[Keyword]:
    """By how far a count is above what the earlier period leads one to expect, so ever-present words sink."""
    spelling = {word.casefold(): word for story in stories for word in story.keywords}
    now, before = _keyword_counts(stories), _keyword_counts(earlier)
    ranked = sorted(now, key=lambda word: (-(now[word] - before[word]) / math.sqrt(before[word] + 1), word))
    return [Keyword(spelling[word], now[word], before[word]) for word in ranked]


def _keyword_counts(stories: Sequence[Story]) -> Counter[str]:
    """Without the companies, which have a ranking of their own."""
    own = (set(map(str.casefold, story.keywords)) - set(map(str.casefold, story.companies)) for story in stories)
    return Counter(word for words in own for word in words)


def _by_company(stories: Sequence[Story]) -> list[tuple[str, Counter[str]]]:
    moods: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for story in stories:
        for company in story.companies:
            moods[company][story.sentiment or "neutral"] += 1
    return sorted(moods.items(), key=lambda item: (-item[1].total(), item[0]))


def _pairs(stories: Sequence[Story]) -> list[tuple[tuple[str, str], int]]:
    groups = (sorted(story.companies) for story in stories if len(story.companies) <= _MAX_COMPANIES_IN_A_PAIRING)
    return Counter(pair for companies in groups for pair in combinations(companies, 2)).most_common()
