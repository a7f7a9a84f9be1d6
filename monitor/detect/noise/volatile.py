"""Values that move by themselves. Each rule finds one kind, and only where the words around it say what it is."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from monitor.detect.noise.dates import AGE, DATE, MOMENT, TIME
from monitor.extract import patterns
from monitor.extract.facts import DEADLINE

# Extracted text never holds a control character, so a page cannot forge these.
BLANK = "\x00"
AGE_BLANK = "\x01"

_LONGEST_LINE = 1200  # anything longer is prose, and is compared exactly

_Context = Callable[[str, str], bool]


@dataclass(frozen=True)
class Rule:
    name: str
    cues: tuple[str, ...]  # one is in every lower-cased line that `pattern` matches; far cheaper to look for
    pattern: str
    fits: _Context = lambda before, after: True
    blank: str = BLANK

    def mask(self, text: str) -> str:
        def replace(match: re.Match[str]) -> str:
            return self.blank if self.fits(text[: match.start()], text[match.end() :]) else match[0]

        return self.compiled.sub(replace, text)

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.IGNORECASE)


_SENTENCE_GOES_ON = re.compile(
    r"\s?[.!?。，！？,;；](?:\s?[^\d\s]|$)|\s?(?!(?:by|via|in|from) [A-Z@]|ago\b)[a-z]|[一-鿿]"
)
_SENTENCE_LEADS_IN = re.compile(
    r"\b(?:is|was|were|are|has|had|have|than|least|most|of|to|for|with|and|or|get) $|[一-鿿]$"
)
_AMOUNT_LABEL = re.compile(r"(?:price|stock|qty|quantity|total|价格?|库存|数量|[:：]) ?$", re.IGNORECASE)
_HAPPENING = re.compile(r"incident|outage|failure|backup|restock|事故|故障|出发|起飞|开始", re.IGNORECASE)
_PLANNED = re.compile(
    r"\b(?:will|shall|must|starts?|begins?|next|scheduled)\b|将|须|申请|提交|下次|开始", re.IGNORECASE
)
_ALLOWANCE = re.compile(
    r"up to|limit|max|min(?:imum)?\b|includ|\bper\b|/ ?(?:mo|day|y)|[$€£¥￥]|最多|上限|每[天日月]", re.IGNORECASE
)


def _stands_apart(before: str, after: str) -> bool:
    """A label beside the text, and not a part of one of its sentences."""
    return not (_SENTENCE_GOES_ON.match(after) or _SENTENCE_LEADS_IN.search(before[-12:]))


def _is_age(before: str, after: str) -> bool:
    return _stands_apart(before, after) and not (DEADLINE.search(before[-40:]) or _HAPPENING.search(before[-40:]))


def _is_about_a_plan(before: str, after: str) -> bool:
    around = f"{before[-40:]} {after[:60]}"
    return bool(DEADLINE.search(around) or _PLANNED.search(around))


def _is_stamp(before: str, after: str) -> bool:
    return not (_is_about_a_plan(before, after) or re.match(r" (?!by )[a-z]", after))


def _is_stamp_zh(before: str, after: str) -> bool:
    """截至 means both "as of" and "until". It is a stamp only where it introduces figures."""
    is_of_figures = before.endswith(("数据", "统计")) or (bool(after) and not before[-1:].isalpha())
    return is_of_figures and _is_stamp(before, after)


def _is_stamped_age(before: str, after: str) -> bool:
    return not (_is_about_a_plan(before, after) or _SENTENCE_LEADS_IN.search(before[-12:].removesuffix("最后")))


def _is_tally(before: str, after: str) -> bool:
    if _ALLOWANCE.search(f"{before[-16:]} {after[:10]}") or _AMOUNT_LABEL.search(before[-12:]):
        return False
    return not (_SENTENCE_GOES_ON.match(after) or _SENTENCE_LEADS_IN.search(before[-12:].removesuffix("本文")))


_POSTED = (
    r"(?:\b(?:last )?(?:updated|posted|published|edited|modified|submitted|asked|answered)|更新于?|发[布表]于?)[:：]? ?"
)
_DAY_WORD = rf"(?:today|yesterday|(?:this|last) (?:week|month|year)|今天|昨天|前天)(?:,? ?(?:at )?{TIME})?"
_STAMP = (
    r"(?:\b(?:as of|as at|(?:last )?(?:updated?|refreshed|checked)|generated|rendered|retrieved|stand(?=:)"
    r"|(?:current|server) time|time now)(?: (?:at|on|is))?"
    r"|更新(?:时间|于|至)|最后更新|(?:当前|服务器|系统|刷新|生成)时间)"
)
# Round thousands are what a plan allows, not what an audience did.
_NUMBER = r"(?<![\d.,:/$€£¥￥+-])\d{1,12}(?:[.,]\d{1,3}){0,4}(?<!000)(?![.,]?\d)(?: ?[km万亿](?![a-z]))?\+?"
_AUDIENCE = (
    r"(?:views?|comments?|likes?|reads|repl(?:y|ies)|upvotes?|aufrufe?|kommentare?|vues|commentaires?|comentarios?)"
)
_AUDIENCE_WORDS_ZH = "浏览|瀏覽|阅读|閱讀|点击|點擊|评论|評論|点赞|播放|访问量|访问次数|跟贴|跟帖|回复|围观"
_AUDIENCE_ZH = f"(?:{_AUDIENCE_WORDS_ZH})"
_ID_LABEL = (
    r"(?:\b(?:request|trace|correlation|ray|session(?=.{3,6}\w{12}))[ _-]?id"
    r"|请求 ?(?:id|编号)|\bcsrf[ _-]?token|\bnonce)"
)

_AGE_CUES = ("ago", "just now", "vor ", "il y a", "hace ", "前", "刚刚", "剛剛")
_DAY_CUES = ("today", "yesterday", "this ", "last ", "天")
_STAMP_CUES = (
    "as of",
    "as at",
    "update",
    "refreshed",
    "checked",
    "generated",
    "rendered",
    "retrieved",
    "stand",
    "time",
)
_AUDIENCE_CUES = ("view", "omment", "like", "reads", "repl", "upvote", "aufruf", "vues", "comentario")
_AUDIENCE_CUES_ZH = tuple(_AUDIENCE_WORDS_ZH.split("|"))

TEXT_RULES = (
    Rule("age", (*_AGE_CUES, *_DAY_CUES), rf"{_POSTED}(?:{AGE}|{_DAY_WORD})", _is_stamped_age, AGE_BLANK),
    Rule("age", _AGE_CUES, rf"{AGE}(?:发布|更新)?", _is_age, AGE_BLANK),
    Rule("age", ("yesterday", "昨天", "前天"), rf"^(?:yesterday|昨天|前天)(?:,? ?(?:at )?{TIME})?$", blank=AGE_BLANK),
    Rule("clock", ("截至",), rf"截至(?:北京时间)?[:：]? ?{MOMENT}", _is_stamp_zh),
    Rule("clock", (*_STAMP_CUES, "更新", "时间"), rf"{_STAMP}[:：]? ?{MOMENT}|{MOMENT} ?更新$", _is_stamp),
    Rule(
        "clock",
        ("as of", "today is", "今天是"),
        rf"(?:\b(?:data|prices|quotes) as of|^today is|^今天是)[:：]? ?{DATE}",
        _is_stamp,
    ),
    Rule(
        "clock",
        ("generated in", "rendered in", "processed in"),
        r"\b(?:generated|rendered|processed) in \d+\.\d+ ?(?:ms|s|seconds?)\b",
    ),
    Rule("counter", _AUDIENCE_CUES, rf"{_NUMBER} ?{_AUDIENCE}\b(?!:| ?\(\d)|^no comments$", _is_tally),
    Rule(
        "counter",
        _AUDIENCE_CUES,
        rf"\b{_AUDIENCE}(?:: ?{_NUMBER}|(?<=^views) {_NUMBER}$| ?\({_NUMBER}\))(?![\d%:/-])|\bviewed {_NUMBER} ?times",
        _is_tally,
    ),
    Rule("counter", ("viewing",), rf"{_NUMBER} ?(?:people|others|users) (?:are )?viewing"),
    Rule(
        "counter",
        _AUDIENCE_CUES_ZH,
        rf"{_AUDIENCE_ZH}(?:量|数|次数|人数)?[:：]? ?[(（]?{_NUMBER}次?[)）]?(?![\d%:/-]|\s?[元年月日])",
        _is_tally,
    ),
    Rule(
        "counter",
        _AUDIENCE_CUES_ZH,
        rf"{_NUMBER} ?(?:人次|[人次条個个])?已?{_AUDIENCE_ZH}(?![:：]| ?[(（]?\d)",
        _is_tally,
    ),
    Rule(
        "request_id",
        ("id", "请求", "token", "nonce"),
        rf"{_ID_LABEL}(?: is)?[\s:：=#]{{1,3}}(?=[\w-]{{0,40}}\d|[a-f]{{6}})[\w.=+/-]{{4,100}}",
    ),
    Rule(
        "copyright",
        ("©", "copyright", "(c)", "版权所有"),
        r"(?:©|\bcopyright(?: ?\(c\))?|^\(c\)(?= \d{4} (?-i:[A-Z]))|版权所有) ?"
        r"(?:(?:19|20)\d\d ?[-–—~] ?)?20\d\d\b(?! act\b)|^20\d\d ?©",
    ),
    Rule(
        "link_hint",
        ("opens in",),
        r" ?\(?(?:this link )?\bopens in (?:a )?new (?:window|tab)\)?(?![ .]?[a-z.])",
        blank="",
    ),
    Rule("email", ("[at]", "(at)"), r"(?<=\w) ?[\[(]at[\])] ?(?=\w)", blank="@"),
    Rule("email", ("[dot]", "(dot)"), r"(?<=\w) ?[\[(]dot[\])] ?(?=\w)", blank="."),
)


def _json_rule(name: str, cues: tuple[str, ...], keys: str) -> Rule:
    return Rule(name, cues, rf'"_?(?:{keys.replace("_", "[_-]?")})": (?:"[^"]*"|[\d.]+)$')


JSON_RULES = (
    _json_rule(
        "clock",
        ("time", '"ts"', "now", "_at", 'at"', "took", "elapsed"),
        "timestamp|ts|now|(?:server|current|system|response|request|query)_time(?:stamp)?"
        "|(?:generated|fetched|retrieved|served)_at|took|elapsed(?:_ms)?",
    ),
    _json_rule(
        "request_id", ("id", "nonce", "csrf"), "(?:x_)?(?:req(?:uest)?|trace|correlation|span)_id|nonce|csrf_token"
    ),
    _json_rule("counter", ("view", "count"), "views|(?:view|comment|like|read)s?_count"),
    Rule("age", _AGE_CUES, rf'": "{AGE}"$', blank=AGE_BLANK),
)


class Masker:
    """Blanks the volatile values of lines, and remembers which rules did."""

    def __init__(self, kind: str, off: Collection[str], ignore: Sequence[str]) -> None:
        self._rules = [rule for rule in (JSON_RULES if kind == "json" else TEXT_RULES) if rule.name not in off]
        self._cues = tuple({cue for rule in self._rules for cue in rule.cues})
        self.ignore = ignore
        self._known: dict[str, tuple[str, tuple[str, ...]]] = {}

    def masked(self, text: str) -> str:
        return self._result(text)[0]

    def rules_for(self, text: str) -> tuple[str, ...]:
        return self._result(text)[1]

    def _result(self, text: str) -> tuple[str, tuple[str, ...]]:
        if text not in self._known:
            self._known[text] = self._mask(text)
        return self._known[text]

    def _mask(self, text: str) -> tuple[str, tuple[str, ...]]:
        used: tuple[str, ...] = ()
        for pattern in self.ignore:
            if (masked := patterns.substitute(pattern, "", text)) != text:
                text, used = masked, ("ignore",)
        if len(text) <= _LONGEST_LINE and (cues := set(filter(text.lower().__contains__, self._cues))):
            for rule in self._rules:
                if not cues.isdisjoint(rule.cues) and (masked := rule.mask(text)) != text:
                    text, used = masked, (*used, rule.name)
        return text, used


_DATED = Rule("age", (), rf"(?:{_POSTED})?(?:on )?(?:{_DAY_WORD}|{MOMENT}|{DATE})", blank=AGE_BLANK)


def as_if_aged(text: str) -> set[str]:
    """`text` with each date in turn, and with all of them, blanked like the age that it may have been before."""
    if len(text) > _LONGEST_LINE:
        return set()
    spans = [match.span() for match in _DATED.compiled.finditer(text)][:4]
    return {text[:start] + AGE_BLANK + text[end:] for start, end in spans} | ({_DATED.mask(text)} if spans else set())
