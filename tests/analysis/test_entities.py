import jsonschema
import pytest
from pydantic import ValidationError

from monitor.analysis import Entities
from monitor.analysis.entities import mentioned
from monitor.model import Model


class Job(Model):
    entities: Entities = ()


LISTED = Job(
    entities=[
        {"name": "贵州茅台", "aliases": ["茅台", "Kweichow Moutai"], "code": 600519},
        {"name": "平安银行", "codes": "000001.SZ"},
        {"中国平安": "平安"},
        {"name": "中国银行", "exclude": "中国银行业"},
        {"腾讯": ["0700.HK"]},
        {"Apple": ["AAPL"]},
        {"name": "Ford", "codes": ["NYSE:F"]},
        {"name": "Toyota", "codes": ["7203.T"]},
        "AT&T",
    ]
).entities


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("茅台和APPLE合作", ["贵州茅台", "Apple"]),
        ("Apple's deal with AT&T", ["Apple", "AT&T"]),
        ("an apple, Pineapple, Appleton, Oxford, aapl", []),
        ("Kweichow  moutai", ["贵州茅台"]),
        ("平安银行发布公告", ["平安银行"]),
        ("平安银行与平安", ["平安银行", "中国平安"]),
        ("中国银行业协会", []),
        ("騰訊控股", ["腾讯"]),
        *(
            (text, ["贵州茅台"])
            for text in ("（６００５１９）", "SH600519", "600519.SH涨", "代码600519。", "600519股价")
        ),
        *((text, []) for text in ("1600519", "6005190", "600519.25", "3.600519", "600519元", "$600519", "ID600519")),
        *((text, ["腾讯"]) for text in ("00700.HK", "700.HK", "(00700)", "HK0700")),
        ("700 people in 2700", []),
        ("000001.SH and SH000001", []),
        ("000001", ["平安银行"]),
        ("Grade F", []),
        ("$F and $AAPL", ["Ford", "Apple"]),
        ("7203.T", ["Toyota"]),
    ],
)
def test_mentions(text, names):
    assert list(mentioned(text, LISTED)) == names


@pytest.mark.parametrize(
    "form",
    [
        {"Apple": "AAPL"},
        {"Apple": ["AAPL"]},
        {"Apple": {"codes": ["AAPL"]}},
        [{"Apple": "AAPL"}],
        [{"name": "Apple", "alias": "AAPL"}],
        {"name": "Apple", "code": "aapl"},
    ],
)
def test_forms_that_people_write(form):
    job = Job(entities=form)
    assert mentioned("AAPL fell", job.entities) == ("Apple",)
    assert Job.model_validate(job.model_dump(mode="json")) == job


@pytest.mark.parametrize("form", ["Apple", ["Apple", {"Ford": "F"}], {"Apple": ["AAPL"]}, [{"name": "A", "code": 1}]])
def test_the_schema_allows_the_short_forms(form):
    assert jsonschema.Draft202012Validator(Job.model_json_schema()).is_valid({"entities": form})


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ([{"name": "Apple", "aliasses": []}], "did you mean 'aliases'"),
        ([{"aliases": ["AAPL"]}], "required"),
        ([" "], "a letter or a digit"),
        ([["Apple"]], "expected text"),
    ],
)
def test_mistakes(form, cause):
    with pytest.raises(ValidationError, match=cause):
        Job(entities=form)
