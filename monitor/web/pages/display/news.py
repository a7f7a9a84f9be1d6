"""The latest changes as the wallboard counts them. Events never change, so each is read from the store once."""

import heapq
import threading
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from monitor.console import inbox
from monitor.events import Event
from monitor.store import Store
from monitor.web.pages.display.entries import stories_in
from monitor.web.pages.display.times import seconds_of

MOST_CHANGES = 5000


class News(NamedTuple):
    """One new entry, or one change of a page that has no entries."""

    at: float
    seq: int  # of its event
    is_story: bool = False
    title: str = ""
    sentiment: str = ""
    keywords: Sequence[str] = ()
    companies: Sequence[str] = ()


class Latest(NamedTuple):
    news: list[News]
    is_cut: bool  # at MOST_CHANGES


def news_in(seq: int, event: Event) -> list[News]:
    at, stories = seconds_of(event.at), stories_in(event)
    if not stories:
        return [News(at, seq)]
    originals = (story for story in stories if not story.is_duplicate)
    return [News(at, seq, True, each.title, each.sentiment, each.keywords, each.companies) for each in originals]


class _Known:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_event: dict[int, list[News]] = {}

    def news_of(self, store: Store, numbers: list[int]) -> list[News]:
        with self._lock:
            for seq, event in inbox.numbered(store, [seq for seq in numbers if seq not in self._by_event]):
                self._by_event[seq] = news_in(seq, event)
            news = [each for seq in numbers for each in self._by_event.get(seq, ())]
            # Twice as many, because some of the newest may have been pruned since.
            for seq in heapq.nsmallest(len(self._by_event) - 2 * MOST_CHANGES, self._by_event):
                del self._by_event[seq]
            return news


_known: WeakKeyDictionary[Store, _Known] = WeakKeyDictionary()


def latest_news(store: Store, since: float) -> Latest:
    numbers = inbox.latest_changes(store, since, MOST_CHANGES + 1)
    news = _known.setdefault(store, _Known()).news_of(store, numbers[:MOST_CHANGES])
    return Latest(news, len(numbers) > MOST_CHANGES)
