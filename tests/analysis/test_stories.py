from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.analysis.stories import Story, story_of
from monitor.store import codec

ENGLISH = """\
Acme Mills said on Monday that quarterly revenue rose 12% to $1,340 million, helped by demand for cotton cloth.
The company, which runs its plants near the coast, will reopen a mill in the spring and hire weavers for it.
Its chief executive told analysts that the board would review the dividend once the refinancing is complete."""
CHINESE = """好想你发布公告称，公司第三季度营业收入为13.4亿元，同比上涨12%，主要原因是礼盒产品的需求持续旺盛。
公司表示，位于河南的新生产线将于明年春季投产，届时年产能将提高三成，董事会将在融资完成后审议分红方案。"""


@pytest.mark.parametrize(
    ("text", "copy"),
    [
        (
            ENGLISH,
            f"By Jane Roe, Staff Writer\nMarch 2, 2026 9:30 AM EST\n{ENGLISH}\n© 2026 Ledger. All rights reserved.",
        ),
        (ENGLISH, f"LONDON, March 2 (Wire) - {ENGLISH} (Reporting by Al Poe; Editing by Bo Li)\nSource: Wire"),
        (ENGLISH, ENGLISH.replace("\n", " ").replace("said", "announced")),
        (CHINESE, f"2026-03-02 09:30 来源：某某网\n某某社北京3月2日电（记者 王明）{CHINESE}\n（责任编辑：李华）"),
        (CHINESE, f"{CHINESE.replace('12%', '１２％').replace('营业', '營業')}免责声明：本文不构成投资建议。"),
    ],
    ids=range(5),
)
def test_a_copy_is_the_same_story(text, copy):
    one, other = story_of("", text), story_of("", copy)
    assert one.is_near(other)
    assert one.same_facts(other)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[("12%", "13%"), ("12%", "-12%"), ("million", "billion"), ("$", "€"), ("rose", "fell"), ("Monday", "Friday")],
        *[("Acme", "Apex"), ("will reopen", "will not reopen"), ("will reopen", "won't reopen"), ("revenue", "profit")],
        *[
            ("好想你", "我爱我家"),
            ("好想你", "值得买"),
            ("上涨", "下跌"),
            ("亿元", "万元"),
            ("三成", "四成"),
            ("第三", "第二"),
        ],
        ("将于", "不会于"),
    ],
)
def test_one_template_with_another_fact(old, new):
    text = ENGLISH if old.isascii() else CHINESE
    assert old in text
    assert not story_of("", text).same_facts(story_of("", text.replace(old, new)))


@pytest.mark.parametrize(
    "line",
    [
        "By Friday Acme had paid {}.",
        "Subscribe now at ${}.",
        "本文内容仅供参考，最终金额为{}万元。",
        "证券代码：60051{}",
        "Fund A | {}",
    ],
)
def test_a_fact_is_not_taken_for_boilerplate(line):
    assert not story_of("", f"{ENGLISH}\n{line.format(5)}").same_facts(story_of("", f"{ENGLISH}\n{line.format(6)}"))


def test_who_did_what_to_whom():
    one, other = (story_of("", f"{start} in cash.\n{ENGLISH}") for start in ("Apex paid Bolt", "Bolt paid Apex"))
    assert one.is_near(other)
    assert not one.same_facts(other)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Acme revenue rises", "Acme Mills Revenue Climbs 12%", True),
        ("Demand for cotton cloth helps Acme", "Weavers wanted as a mill reopens", True),
        ("好想你第三季度营业收入上涨", "礼盒需求旺盛，好想你营业收入上涨", True),
        ("Acme revenue rises", "Acme revenue falls", False),
        ("Acme to reopen mill", "Acme not to reopen mill", False),
        ("Apex: trading update", "Bolt: trading update", False),
        ("青山纸业：季度公告", "绿水纸业：季度公告", False),
    ],
)
def test_titles(one, other, same):
    text = ENGLISH if one.isascii() else CHINESE
    assert story_of(one, text).same_facts(story_of(other, text)) is same


PAYWALL = """This article is available to subscribers only. Get unlimited access to our journalism, exclusive
newsletters and markets data on any device. Already a subscriber? Sign in to your account to keep reading."""
CHINESE_PAYWALL = "本文为付费会员专享内容，请订阅后继续阅读。订阅会员即可畅读全部深度报道、独家数据与每日简报。"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("The central bank governor resigns", "A probe into the largest broker begins", False),
        ("The central bank governor resigns", "The central bank deputy governor resigns", False),
        ("The markets reopen", "The markets close", False),
        ("The central bank governor resigns", "", False),
        ("The central bank governor resigns", "The Central Bank Governor Resigns.", True),
        ("关于辞职的公告", "关于董事长辞职的公告", False),
    ],
)
def test_behind_a_paywall_only_the_title_tells_stories_apart(one, other, same):
    text = PAYWALL if one.isascii() else CHINESE_PAYWALL
    assert story_of(one, text).same_facts(story_of(other, text)) is same


def test_other_stories_are_far():
    other = (
        "The central bank left its policy rate alone and said that wages, rents and energy would decide its next step. "
    )
    assert not story_of("", ENGLISH).is_near(story_of("", other * 300))


@pytest.mark.parametrize("text", ["", "Acme rose 5%.", "青山纸业涨停", "All rights reserved.\n" * 50])
def test_too_short_to_judge(text):
    assert story_of("A title", text) is None


def test_json():
    story = story_of("Apex rises 7%", ENGLISH)
    assert codec.load(Story, codec.dump(story)) == story


@given(st.integers(0, 2**64 - 1), st.sets(st.integers(0, 63), max_size=5))
def test_near_stories_share_an_index_key(value, flipped):
    one = Story(f"{value:016x}", "", "", "", ())
    other = replace(one, simhash=f"{value ^ sum(1 << bit for bit in flipped):016x}")
    assert one.is_near(other) is (len(flipped) <= 3)
    assert len(set(one.index_keys()) & set(other.index_keys())) >= 4 - len(flipped)
