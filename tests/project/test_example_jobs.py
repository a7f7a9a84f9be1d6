"""The files in jobs/, against replicas on loopback."""

import json
import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest

from monitor.config.loader import load_jobs
from tests.support.pdfs import make_pdf
from tests.support.processes import ROOT
from tests.support.site import Page, json_page


@pytest.fixture
def use(warden, site):
    """Copies a job file with each of its hosts turned into a folder of `site`."""

    def use(name):
        text = (ROOT / "jobs" / name).read_text(encoding="utf-8").replace("https://", f"{site.origin}/")
        text, replaced = re.subn(r"(?m)^defaults:\n", "defaults:\n  fetcher: {delay: 0}\n", text)
        if not replaced:
            text += "defaults: {fetcher: {delay: 0}, notifier: {type: file, path: changes.jsonl}}\n"
        warden.jobs_file, warden.events_file = warden.folder / "copy.yaml", warden.folder / "changes.jsonl"
        warden.jobs_file.write_text(text, encoding="utf-8")
        shutil.copy(ROOT / "jobs/examples/watchlist.csv", warden.folder)
        warden.env["SEC_CONTACT"] = "Desk desk@example.com"

    return use


def list_page(count):
    rows = (
        f'<li><a href="n{n}.html">关于第{n}号事项的公告</a><span>2026-03-0{n}</span></li>' for n in range(count, 0, -1)
    )
    return Page(f'<nav><a href="/">首页</a></nav><ul>{"".join(rows)}</ul>'.encode("gbk"), content_type="text/html")


def feed(count):
    items = (f"<item><title>Statement {n}</title><link>/release</link><guid>{n}</guid></item>" for n in range(count))
    return Page(f'<rss version="2.0"><channel>{"".join(items)}</channel></rss>', content_type="text/xml")


def euro_rates(count):
    values = {"USD": f"1.{count}0", "JPY": f"16{count}", "CNY": "7.8"}
    rates = "".join(f"<Cube currency='{name}' rate='{rate}'/>" for name, rate in values.items())
    spaces = (
        'xmlns:gesmes="http://www.gesmes.org/xml/2002-08-01" xmlns="http://www.ecb.int/vocabulary/2002-08-01/eurofxref"'
    )
    return Page(
        f"<gesmes:Envelope {spaces}><Cube><Cube>{rates}</Cube></Cube></gesmes:Envelope>", content_type="text/xml"
    )


def test_finance(warden, site, use):
    use("finance.yaml")
    watches = load_jobs(warden.jobs_file).watches
    replicas = {"fed-policy": feed, "boe-news": feed, "ecb-rates": euro_rates}
    site["/release"] = "<article><h1>Statement</h1><p>The Committee decided to lower its target range.</p></article>"
    for count in (5, 6):
        site.update({urlsplit(each.url).path: replicas.get(each.id, list_page)(count) for each in watches})
        events = {event["job"]: event for event in warden.crawl()}
    assert events.keys() == {watch.id for watch in watches}
    assert events["csrc-news"]["summary"] == "1 new: 关于第6号事项的公告"
    assert "lower its target range" in events["fed-policy"]["items"]["added"][0]["article"]["text"]
    assert events["ecb-rates"]["items"]["changed"] == [{"key": "USD", "field": "rate", "old": 1.5, "new": 1.6}]


def test_cninfo(warden, site, use):
    use("examples/cninfo.yaml")
    published = 0

    def query(hit):
        page = int(parse_qs(hit.body.decode())["pageNum"][0])
        common = {"secCode": "000001", "secName": "平安银行", "announcementTime": 1772415000000, "adjunctUrl": "a.PDF"}
        numbers = range(published, 0, -1)[(page - 1) * 30 : page * 30]
        rows = [common | {"announcementId": str(n), "announcementTitle": f"<em>公告</em>{n}"} for n in numbers]
        return json_page({"totalAnnouncement": published, "announcements": rows or None})

    site["/www.cninfo.com.cn/new/hisAnnouncement/query"] = query
    site["/static.cninfo.com.cn/a.PDF"] = Page(make_pdf("本行净利润同比增长百分之十。"), content_type="application/pdf")
    assert warden.crawl() == []
    published = 70
    [event] = warden.crawl()
    newest = event["items"]["added"][0]
    assert len(event["items"]["added"]) == 70
    assert (newest["title"], newest["code"], newest["published"]) == ("公告70", "000001", "2026-03-02T09:30:00+08:00")
    assert newest["article"]["text"] == "本行净利润同比增长百分之十。"
    assert len(site.hits_on("/static.cninfo.com.cn/a.PDF")) == 1


def test_sina_quotes(warden, site, use):
    use("examples/sina-quotes.yaml")

    def crawl(moutai, bank):
        for symbol, fields in (("sh600519", f"贵州茅台,1420,1420,{moutai}"), ("sz000001", f"平安银行,11,11,{bank}")):
            body = f'var hq_str_{symbol}="{fields},0,0";\n'.encode("gbk")
            site[f"/hq.sinajs.cn/list={symbol}"] = Page(body, content_type="application/javascript; charset=GB18030")
        return [(event["target"], event["summary"]) for event in warden.crawl()]

    assert crawl(1420, 11) == crawl(1410, "0.000") == []
    assert crawl(1395.9, 11.1) == [("sh600519", "贵州茅台 price 1410 → 1395.9 (−1%), below 1400")]
    assert crawl(1390, 11.66) == [("sz000001", "平安银行 price 11.1 → 11.66 (+5.05%), +6% from close")]


def test_rolling_news(warden, site, use):
    use("examples/rolling-news.yaml")
    titles = [f"市场快讯{n}" for n in range(50)]

    def live(hit):
        end = int(parse_qs(urlsplit(hit.path).query).get("cursor", [len(titles)])[0])
        numbers = range(end - 1, max(end - 21, -1), -1)
        items = [{"id": n, "title": titles[n], "content": f"<p>{titles[n]}</p>", "time": 1772415000} for n in numbers]
        return json_page({"code": 0, "data": {"items": items, "next_cursor": numbers[-1] or None}})

    site["/news.example.com/api/live"] = live
    warden.crawl()
    titles += [
        "茅台净利润大幅下滑",
        "茅台净利润大幅增长",
        "某公司净利润大幅下滑",
        *(f"其他快讯{n}" for n in range(25)),
        "某公司今起停牌",
    ]
    [event] = warden.crawl()
    assert [entry["title"] for entry in event["items"]["added"]] == ["某公司今起停牌", "茅台净利润大幅下滑"]


def test_edgar(warden, site, use):
    use("examples/edgar.yaml")
    for forms in (["10-K"], ["8-K", "4", "10-K"]):
        numbers = [f"0000320193-26-00000{n}" for n in range(len(forms), 0, -1)]
        recent = {"accessionNumber": numbers, "form": forms, "filingDate": ["2026-03-02"] * len(forms)}
        body = json_page({"filings": {"recent": recent | {"primaryDocument": ["doc.htm"] * len(forms)}}})
        site["/data.sec.gov/submissions/CIK0000320193.json"] = body
        site.setdefault("/data.sec.gov/submissions/CIK0000789019.json", body)
        events = warden.crawl()
    [[filing]] = (event["items"]["added"] for event in events)
    assert filing["title"] == "Apple 8-K"
    assert filing["link"].endswith("/Archives/edgar/data/320193/000032019326000003/doc.htm")
    assert {hit.headers["user-agent"] for hit in site.hits} == {"Desk desk@example.com"}
    assert json.dumps(events).count("desk@example.com") == 0
