"""Every phrase of the console has its Chinese, and no template holds words that bypass the catalogue."""

import ast
import re
from string import Formatter

import pytest
from jinja2 import Environment, nodes

from monitor.detect.noise.rules import RULES
from monitor.detect.verdict import Reason
from monitor.web.pages.display.labels import LABELS, NOISE_RULES
from monitor.web.pages.display.language import Translator, catalogue, choose_language
from tests.support.processes import ROOT

WEB = ROOT / "monitor" / "web"
TEMPLATES = sorted((WEB / "templates").rglob("*.html"))
PHRASE_AT = {"_": 0, "_n": 1, "phrase": 0, "say": 0}  # which argument of each function is the key


def parsed(template):
    return Environment().parse(template.read_text(encoding="utf-8"))


def phrases_in_use():
    calls = [
        (getattr(call.node, "name", ""), call.args) for path in TEMPLATES for call in parsed(path).find_all(nodes.Call)
    ]
    for path in (WEB / "pages").rglob("*.py"):
        found = (node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, ast.Call))
        calls += [(getattr(call.func, "attr", getattr(call.func, "id", "")), call.args) for call in found]
    keys = (arguments[PHRASE_AT[name]] for name, arguments in calls if name in PHRASE_AT)
    return {key.value for key in keys if isinstance(key, nodes.Const | ast.Constant)}


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_no_translation_is_missing_or_left_over():
    assert phrases_in_use() == set(catalogue("zh"))


def test_translations_keep_their_placeholders():
    assert [key for key, text in catalogue("zh").items() if not text or placeholders(key) != placeholders(text)] == []


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda path: path.name)
def test_a_template_has_no_words_of_its_own_and_nothing_inline(template):
    markup = "".join(data.data for data in parsed(template).find_all(nodes.TemplateData))
    assert set(re.findall(r"[A-Za-z]{2,}", re.sub(r"<[^>]*>", "", markup))) <= {"Pagewarden"}
    assert not re.findall(r"<style|\sstyle=|\son\w+=|<script(?![^>]* src=)", markup)


def test_every_outcome_and_noise_rule_has_plain_words():
    assert set(Reason) <= set(LABELS)
    assert set(RULES) - {"captcha", "firewall", "soft_error", "login_wall", "empty"} <= set(NOISE_RULES)


@pytest.mark.parametrize(
    ("chosen", "header", "language"),
    [(None, "zh-CN,en;q=0.8", "zh"), ("en", "zh-CN", "en"), ("xx", "fr, zh;q=0.5", "zh"), (None, "", "en")],
)
def test_the_readers_choice_comes_before_the_browsers(chosen, header, language):
    assert choose_language(chosen, header) == language


def test_only_english_has_a_singular():
    forms = ("1 entry found.", "{count} entries found.")
    assert Translator("en").count(*forms, 1) == "1 entry found."
    assert Translator("en").count(*forms, 1200) == "1,200 entries found."
    assert Translator("zh").count(*forms, 1) == "找到 1 条内容。"
