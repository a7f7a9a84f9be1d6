"""Whatever noise surrounds it, altering one digit, sign or word of the content alerts."""

import random
import re

import pytest

from tests.support.judging import links, verdicts

FACTS = [
    "The meeting starts at {h}:{m}",
    "Apply by 2026-03-{m}",
    "Price: ${n}.{m}",
    "Index +{h}.{m}%",
    "{n} left in stock",
    "Call 555-01{m} or visit {n} Mill Road",
    "The plan includes {n} views per month.",
    "It was founded {h} years ago, and is not for sale.",
    "Last updated: March {h}, 2025",
    "净利润 -{n}万元，同比下降{m}%",
    "报名截至 2026-03-{h} {h}:{m}",
    "请在{h}天前提交申请",
]
BLOCKS = [
    "<p>{}</p>",
    "<h2>{}</h2>",
    "<ul><li>{}</li></ul>",
    "<ul><li><a href='/a'>{}</a></li></ul>",
    "<table><tr><td>Note</td><td>{}</td></tr></table>",
    "<dl><dt>Note</dt><dd>{}</dd></dl>",
    "<div role='tabpanel' hidden>{}</div>",
    "<div class='card'><div class='card-footer'>{}</div></div>",
    "<div>{}<br><small>@@ views</small></div>",
]
FRAMES = ["<main>{}</main>", "<article>{}</article>", "<div class='has-sidebar'>{}</div>", "{}"]
TOKEN = re.compile(r"\d|[+-]|[A-Za-z]+|[一-鿿]")


def render(frame, blocks, facts, noise):
    content = "".join(block.format(fact) for block, fact in zip(blocks, facts, strict=True))
    stamps = "<p>@@ minutes ago</p><p>Request ID: ab@@cd</p>"
    top, bottom = f"<nav>{links('Home', 'Offer @@')}</nav>", "<footer>© 20@@ Garden</footer>"
    return f"<html>{top}{frame.format(content + stamps)}{bottom}</html>".replace("@@", str(noise))


def altered(token):
    if token.isdigit():
        return str((int(token) + 1) % 10)
    return {"+": "-", "-": "+"}.get(token, "other" if token.isascii() else "改")


@pytest.mark.parametrize("seed", range(20))
def test_every_altered_token_alerts_and_noise_alone_does_not(seed):
    chance = random.Random(seed)
    numbers = {"h": (10, 23), "m": (10, 28), "n": (2, 9999)}
    facts = [
        fact.format(**{k: chance.randint(*span) for k, span in numbers.items()}) for fact in chance.sample(FACTS, 6)
    ]
    frame, blocks = chance.choice(FRAMES), chance.choices(BLOCKS, k=len(facts))
    start = render(frame, blocks, facts, 25)
    assert verdicts(start, render(frame, blocks, facts, 26))[1].reason == "noise"
    for at, fact in enumerate(facts):
        for token in TOKEN.finditer(fact):
            edit = fact[: token.start()] + altered(token[0]) + fact[token.end() :]
            verdict = verdicts(start, render(frame, blocks, [*facts[:at], edit, *facts[at + 1 :]], 26))[1]
            assert verdict.reason == "changed", edit
            [added] = verdict.delta.added
            assert edit in added
