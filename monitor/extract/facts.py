"""Signs that a text states something that people act on. No noise rule that guesses may touch such a text."""

import re

_CURRENCY = r"USD|EUR|GBP|CNY|RMB|JPY|HKD|CHF|CAD|AUD"
PRICE = re.compile(rf"(?:[$€£¥￥₹₩₽]|\b(?:{_CURRENCY}))\s?\d|\d\s?(?:[$€£₽元円]|[万亿美港欧]元|(?:{_CURRENCY})\b)")
DEADLINE = re.compile(
    r"\b(?:deadline|due|expir\w+|effective|until|clos(?:es|ing)|(?:applications|bids) close|apply by|no later)\b"
    r"|截止|期限|生效|到期|报名|有效期",
    re.IGNORECASE,
)
_STATE = re.compile(
    r"\b(?:price|in stock|out of stock|sold out|(?:un)?available|\d+ left|closed|cancell?ed|postponed|suspended|outage"
    r"|recall|warning|(?:updated|revised|modified)\W+(?:on )?(?:\w+ )?\d)"
    r"|价格|售价|库存|[有缺无]货|售罄|暂停|停[牌运售]|取消|召回",
    re.IGNORECASE,
)


def states_a_fact(text: str) -> bool:
    return bool(PRICE.search(text) or DEADLINE.search(text) or _STATE.search(text))


def weight(text: str) -> int:
    """A length that compares across scripts: a Chinese character says about as much as three letters."""
    return len(text) if text.isascii() else len(text.encode("utf-8", "replace"))
