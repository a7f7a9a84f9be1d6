"""The console inside a real `pagewarden serve`."""

import httpx

from tests.support.console import PASSWORD
from tests.support.service import Service
from tests.support.waiting import wait_until
from tests.support.warden import paragraphs


def test_from_the_first_start_to_an_alert(each_warden, site):
    site["/"], site["/hook"] = paragraphs("Price 20", "Lucky colour: red"), "ok"
    each_warden.env["PAGEWARDEN_OPEN_METRICS"] = ""
    service = Service(each_warden)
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
