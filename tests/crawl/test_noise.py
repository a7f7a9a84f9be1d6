"""Noise and suspect pages, over real crawls."""

from tests.support.judging import page
from tests.support.site import in_turn
from tests.support.warden import changes, kinds


def test_a_captcha_that_lasts_fails_the_job_and_leaves_its_baseline(each_warden, site):
    each_warden.write({"url": site.url(), "alerts": {"failures": 2}})
    captcha = "<h1>Verify you are human</h1>"
    crawls = each_warden.replay(site, page("<p>$20</p>"), captcha, captcha, page("<p>$18</p>"))
    assert kinds(crawls) == [[], ["failed"], ["recovered", "changed"]]
    assert "captcha" in crawls[1][0]["error"]
    assert crawls[2][1]["removed"] == ["$20"]
    assert each_warden.outcomes() == ["baseline", "suspect", "suspect", "changed"]


def test_flicker_is_remembered_from_run_to_run(warden, site):
    warden.write({"url": site.url()})
    crawls = warden.replay(site, *(page(around="<p>Talk to us</p>" * (turn % 2)) for turn in range(4)))
    assert kinds(crawls) == [["changed"], ["changed"], []]


def test_a_change_that_gives_way_to_noise_is_unconfirmed(warden, site):
    warden.write({"url": site.url(), "diff": {"confirm": 0}})
    crawls = warden.replay(site, page("<p>1 view</p>"), in_turn(page("<p>glitch</p>"), page("<p>2 views</p>")))
    assert changes(crawls) == [None]
    assert warden.outcomes() == ["baseline", "unconfirmed"]
