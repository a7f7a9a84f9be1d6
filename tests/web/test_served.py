"""The console inside a real `pagewarden serve`, and beside a cluster."""

import httpx

from tests.support.console import PASSWORD, Console
from tests.support.nodes import Workers
from tests.support.servers import RedisServer
from tests.support.service import Service
from tests.support.waiting import wait_until
from tests.support.warden import Warden, paragraphs


def test_from_the_first_start_to_an_alert(tmp_path, mongo_url, site):
    """By the API and on MongoDB. The same journey in a browser is on SQLite."""
    warden = Warden(tmp_path, mongo_url)
    site["/"], site["/hook"] = paragraphs("Price 20", "Lucky colour: red"), "ok"
    warden.env["PAGEWARDEN_OPEN_METRICS"] = ""
    service = Service(warden)
    address = service.url
    try:
        with httpx.Client(base_url=f"{address}/api/v1", trust_env=False, timeout=60) as api:
            assert [api.get(address + path).status_code for path in ("/metrics", "/openapi.json")] == [401, 200]
            token = service.setup_token()
            me = api.post("/setup", json={"token": token, "name": "ann", "password": PASSWORD}).json()
            api.headers["X-CSRF-Token"] = me["csrf_token"]
            hook = {"type": "webhook", "url": site.url("/hook"), "template": "{{ added[0] }} {{ diff_url }}"}
            written = {"url": site.url("/?s={s}"), "for_each": {"s": ["A"]}, "notifier": hook}
            job = f"/jobs/{api.post('/jobs', json={'definition': written}).json()['summary']['key']}"

            def checks():
                return api.get(f"{job}/checks").json()["total"]

            wait_until(lambda: checks() == 1)
            assert api.post(f"{job}/ignore", json={"line": "Lucky colour: red"}).status_code == 200
            wait_until(lambda: checks() == 2)
            site["/"] = paragraphs("Price 18")
            api.post(f"{job}/check")
            [hit] = wait_until(lambda: site.hits_on("/hook"))
            [event] = api.get("/events").json()["items"]
            assert (event["removed"], hit.body.decode()) == (["Price 20"], f"Price 18 {address}/events/{event['id']}")
            api.put(f"{job}/rows", json={"rows": [{"s": "A"}, {"s": "B"}]})
            wait_until(lambda: site.hits_on("/?s=B"))
            assert api.get("/nodes").json()["items"][0]["groups"] == ["console"]
            secret = api.post("/me/tokens", json={"label": "Prometheus", "scope": "read"}).json()["secret"]
        metrics = httpx.get(f"{address}/metrics", headers={"Authorization": f"Bearer {secret}"}, trust_env=False)
        assert "pagewarden_checks_total" in metrics.text
        assert token not in service.log()
    finally:
        service.stop()


def test_a_node_that_serves_no_console_follows_its_edits(tmp_path, mongo_url, site):
    warden = Warden(tmp_path, mongo_url)
    site["/a"], site["/b"] = "<p>A</p>", "<p>B</p>"
    with RedisServer(tmp_path) as redis, Workers(warden) as workers, warden.store() as store, Console(store) as console:
        warden.env["PAGEWARDEN_REDIS_URL"] = redis.url()
        workers.add("--schedule")
        workers.wait_until_up()
        api = console.client("editor")
        created = api.post("/api/v1/jobs", json={"definition": {"name": "fees", "url": site.url("/a")}}).json()
        job = f"/api/v1/jobs/{created['summary']['key']}"

        def outcomes():
            return [check["outcome"] for check in api.get(f"{job}/checks").json()["items"]]

        wait_until(lambda: outcomes() == ["baseline"])
        api.put(job, json={"definition": {"name": "fees", "url": site.url("/b")}})
        wait_until(lambda: outcomes() == ["baseline", "baseline"])
        site["/b"] = "<p>C</p>"
        api.post(f"{job}/check")
        wait_until(lambda: outcomes()[0] == "changed")
        assert [hit.path for hit in site.page_hits] == ["/a", "/b", "/b"]
