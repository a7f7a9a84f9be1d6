"""The pages of a site that are still to be fetched."""

import heapq
from collections.abc import Collection, Iterable
from itertools import count
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from w3lib.url import canonicalize_url

from monitor.cluster.bloom import BloomFilter
from monitor.config.reach import Crawl
from monitor.extract import patterns
from monitor.extract.links import canonical_link
from monitor.hashing import digest

_NOT_PAGES = (
    *(".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg", ".ico", ".css", ".js", ".woff", ".woff2", ".ttf"),
    *(".mp3", ".mp4", ".avi", ".mov", ".webm", ".zip", ".rar", ".7z", ".exe", ".dmg", ".apk", ".iso"),
)


class Link(NamedTuple):
    is_ordinary: bool  # False sorts first
    depth: int
    order: int
    url: str
    title: str


def page_key(url: str) -> str:
    """One for all spellings of a URL: the order of its parameters, their escaping and its fragment don't count."""
    return canonicalize_url(url)


class Frontier:
    def __init__(self, crawl: Crawl, known: Collection[str]) -> None:
        """`known` holds the keys of the pages that are being watched."""
        self.overflowed = False
        self._crawl = crawl
        self._keywords = [keyword.casefold() for keyword in crawl.priority_keywords]
        self._known = known
        self._hosts: set[str] = set()
        self._met: set[str] = set()
        self._bloom = BloomFilter(crawl.bloom_capacity) if crawl.dedupe == "bloom" else None
        self._waiting: list[Link] = []
        self._order = count()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def belongs(self, url: str) -> None:
        """Take the host of `url` as the site's."""
        self._hosts.add(_host(url))

    def start_at(self, url: str) -> None:
        """Whatever `include` and `exclude` say."""
        self._is_new(page_key(url))
        heapq.heappush(self._waiting, Link(False, 0, next(self._order), url, ""))

    def offer(self, links: Iterable[tuple[str, str]], depth: int) -> None:
        for address, title in links:
            url = canonical_link(address, address)
            if url and self._is_in_scope(url) and self._is_new(page_key(url)):
                words = f"{title} {unquote(url)}".casefold()
                is_urgent = any(keyword in words for keyword in self._keywords)
                heapq.heappush(self._waiting, Link(not is_urgent, depth, next(self._order), url, title))
        if len(self._waiting) > 2 * self._crawl.max_pages + 1000:  # the rest would never have their turn
            self._waiting, self.overflowed = heapq.nsmallest(self._crawl.max_pages, self._waiting), True

    def pop(self) -> Link:
        return heapq.heappop(self._waiting)

    def _is_in_scope(self, url: str) -> bool:
        crawl = self._crawl
        if _host(url) not in self._hosts or any(patterns.contains(pattern, url) for pattern in crawl.exclude):
            return False
        if crawl.include:
            return any(patterns.contains(pattern, url) for pattern in crawl.include)
        return not urlsplit(url).path.lower().endswith(_NOT_PAGES)

    def _is_new(self, key: str) -> bool:
        """A Bloom filter may take a new key for known, so a watched page is never left to it."""
        if self._bloom is not None and key not in self._known:
            return self._bloom.add(key)
        fingerprint, size = digest(key.encode()), len(self._met)
        self._met.add(fingerprint)
        return len(self._met) > size


def _host(url: str) -> str:
    return urlsplit(url).netloc.removeprefix("www.")
