import pytest
from pydantic import TypeAdapter, ValidationError

from monitor.checks.cleaning import merge_pages
from monitor.config.rows import ForEach
from monitor.errors import ExtractError
from tests.records.support import read, rows

CSV = "code,name,level\n000001,平安银行,12.5\n600519,贵州茅台,1800\n"
SAVED = {
    "plain": CSV.encode(),
    "bom": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "gbk": CSV.encode("gbk"),
    "utf-16 with tabs": CSV.replace(",", "\t").encode("utf-16"),
    "semicolons": CSV.replace(",", ";").encode(),
    "sep": ("sep=|\n" + CSV.replace(",", "|")).encode(),
    "formula": CSV.replace("000001", '="000001"').encode(),
    "titles": ("My stocks,,\nSaved:,2026-03-02,\n,,\n" + CSV).encode(),
    "empty rows and columns": CSV.replace("\n", ",,\n\n,,,,\n").encode(),
}


def for_each(value, base=None):
    return list(TypeAdapter(ForEach).validate_python(value, context={"base": base}))


@pytest.mark.parametrize("name", SAVED)
def test_csv_as_spreadsheets_save_it(name, tmp_path):
    (tmp_path / "rows.csv").write_bytes(SAVED[name])
    first, second = {"code": "000001", "name": "平安银行"}, {"code": "600519", "name": "贵州茅台"}
    assert for_each("rows.csv", tmp_path) == [first | {"level": "12.5"}, second | {"level": "1800"}]
    assert rows("table", SAVED[name]) == [first | {"level": 12.5}, second | {"level": 1800}]


def test_a_column_settles_its_ambiguous_numbers():
    assert [row["price"] for row in rows("table", "name;price\nA;1.299\nB;12,50\nC;--")] == [1299, 12.5, None]


def test_an_html_table_with_merged_cells():
    body = """<table><tr><td>Layout<td><table><tr><th colspan=9>Rates
    <tr><th rowspan=2>#<th rowspan=2>Term<th colspan=2>Rate<tr><th>Bid<th>Ask
    <tr><td>1<td>1Y<td rowspan=2>3.1%<td>3.2%<tr><td>2<td>5Y<td>closed</table></table>"""
    assert {entry.key: entry.fields for entry in read("table", body).entries} == {
        "1Y": {"Term": "1Y", "Rate Bid": 3.1, "Rate Bid (unit)": "%", "Rate Ask": 3.2, "Rate Ask (unit)": "%"},
        "5Y": {"Term": "5Y", "Rate Bid": 3.1, "Rate Bid (unit)": "%", "Rate Ask": "closed"},
    }


def test_fields_pick_and_rename_columns():
    body = '<table><tr><td>Notice<td>Fee (USD)<tr><td><a href="1">One</a><td>1,200</table>'
    fields = {"link": "Notice", "fee": {"select": "fee (usd)", "type": "number"}}
    assert rows({"type": "table", "fields": fields}, body) == [{"link": "https://example.com/news/1", "fee": 1200}]
    with pytest.raises(ExtractError, match="did you mean 'Notice'"):
        read({"type": "table", "key": "Notise"}, body)


def test_rows_in_the_job_file():
    assert for_each({"symbol": ["000001", 600519, "000001"]}) == [{"symbol": "000001"}, {"symbol": "600519"}]
    assert for_each([{"symbol": "A", "level": 1.5}]) == [{"symbol": "A", "level": "1.5"}]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"a": [1], "b": [2]}, "list of rows"),
        ({"a": []}, "cannot be empty"),
        (["AAA"], "names of its columns"),
        ([{"level": 1}, {"levle": 2}], "did you mean 'level'"),
        ("rows.csv", "only a job file"),
    ],
)
def test_mistakes_in_rows(value, cause):
    with pytest.raises(ValidationError, match=cause):
        for_each(value)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"a,b\n1,2\n\n1,2,3\n", "line 4 of the CSV has 3 values"),
        (b'a,b\n1,"2\n3,4\n', "line 2 of the CSV cannot be read"),
        (b"a,a\n1,2\n", "line 1: two columns"),
        (b"id\n1.23457E+11\n", "line 2: a spreadsheet has rounded"),
        (b"000001\n600519\n", "add a header"),
        (b"a,b\n", "no rows"),
        (b"a,b\nX,1\nTotal,1", "line 3 looks like a row of totals"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
)
def test_mistakes_in_a_csv_name_the_line(data, cause, tmp_path):
    (tmp_path / "rows.csv").write_bytes(data)
    with pytest.raises(ValidationError, match=cause):
        for_each("rows.csv", tmp_path)


def test_a_table_is_refused_early_only_if_it_cannot_be_stored(monkeypatch):
    body = "code,price,note\n" + "".join(f"A{number},{number}.50,\n" for number in range(100))
    stored = len(merge_pages([read("table", body)]).content.to_bytes())
    monkeypatch.setattr("monitor.extract.effort.MAX_CONTENT_BYTES", stored)
    assert len(rows("table", body)) == 100
    monkeypatch.setattr("monitor.extract.effort.MAX_CONTENT_BYTES", stored // 2)
    with pytest.raises(ExtractError, match="watched text is larger"):
        read("table", body)


def test_repeated_rows_count_once_towards_what_can_be_stored(monkeypatch):
    monkeypatch.setattr("monitor.extract.effort.MAX_CONTENT_BYTES", 1000)
    assert len(rows("table", "code,price\n" + "A1,1.5\n" * 200)) == 1
