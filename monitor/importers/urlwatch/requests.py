"""What a job sends."""

import json
import re
from typing import Any
from urllib.parse import urlencode

from monitor.importers.draft import Draft, UntranslatableError, given
from monitor.importers.headers import split_headers
from monitor.importers.settings import Settings

_FORM = "application/x-www-form-urlencoded"
_LONGEST_TIMEOUT = 3600
_BROWSER_NOTES = {
    "wait_until": "Pagewarden decides when the page has loaded; name an element in `wait_for` if that is too soon",
    "wait_for_timeout": "there is no fixed wait; name an element in `wait_for` instead",
    "browser": "the browser is Chromium",
    "switches": "Chromium takes no switches",
}


def add_request(job: Settings, draft: Draft, program: str, *, is_browser: bool) -> None:
    for add in (_add_headers, _add_connection, _add_proxy, _add_parameters):
        with draft.trying():
            add(job, draft)
    with draft.trying():
        _add_body(job, draft, program)
    job.skip("use_browser")
    if is_browser:
        with draft.trying():
            _add_browser(job, draft)
    else:
        job.skip("wait_for", "useragent", *_BROWSER_NOTES)  # `job_defaults.all` may have given them


def _add_headers(job: Settings, draft: Draft) -> None:
    headers, agents = split_headers(job.pairs("headers") | given(Referer=job.text("referer")))
    draft.fetcher.update(
        given(method=job.text("method").upper(), headers=headers, user_agent=agents[-1:], cookies=job.pairs("cookies"))
    )
    draft.fetcher.update(given(auth=job.text("http_credentials")))


def _add_connection(job: Settings, draft: Draft) -> None:
    draft.fetcher.update(given(encoding=job.text("encoding"), delay=job.number("same_site_delay")))
    if job.flag("ssl_no_verify") | job.flag("ignore_https_errors"):
        draft.fetcher["verify_tls"] = False
    if job.get("timeout") is not None:
        draft.fetcher["timeout"] = job.number("timeout") or _LONGEST_TIMEOUT
    if job.get("retries") is not None:
        draft.fetcher["retries"] = min(int(job.number("retries")), 10)
    if job.flag("ignore_cached") | job.flag("no_conditional_request"):
        draft.notes.append("conditional requests stay on: a server's wrong 304 can delay an alert by up to a day")


def _add_proxy(job: Settings, draft: Draft) -> None:
    plain, secure = job.text("http_proxy"), job.text("https_proxy")
    proxy = job.text("proxy") or (secure if draft.url.lower().startswith("https") else plain)
    if proxy:
        draft.fetcher["proxy"] = proxy if "://" in proxy else f"http://{proxy}"


def _add_parameters(job: Settings, draft: Draft) -> None:
    if parameters := job.get("params"):
        address, hash_mark, fragment = draft.url.partition("#")
        query = parameters if isinstance(parameters, str) else _encoded(parameters, spread_lists=True)
        draft.url = f"{address}{'&' if '?' in address else '?'}{query}{hash_mark}{fragment}"


def _add_body(job: Settings, draft: Draft, program: str) -> None:
    data, as_json = job.get("data"), job.flag("data_as_json")
    if data is None:
        return
    if isinstance(data, str):
        draft.fetcher["body"] = data
    elif as_json:
        draft.fetcher["body"] = _as_json(data)
    elif isinstance(data, dict) and data and all(type(each) in (str, int) for each in (*data, *data.values())):
        draft.fetcher["form"] = {str(name): value for name, value in data.items()}
    else:
        draft.fetcher["body"] = _encoded(data, spread_lists=program == "urlwatch")
    is_declared = any(name.lower() == "content-type" for name in draft.fetcher.get("headers", ()))
    # Pagewarden would go by the look of the body.
    if not is_declared and (as_json or re.match(r"\s*[\[{]", draft.fetcher.get("body", ""))):
        draft.fetcher.setdefault("headers", {})["Content-Type"] = "application/json" if as_json else _FORM


def _as_json(data: Any) -> str:
    try:
        return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    except TypeError as error:
        raise UntranslatableError(f"`data` cannot be sent as JSON: {error}") from None


def _encoded(fields: Any, *, spread_lists: bool) -> str:
    try:
        pairs = fields.items() if isinstance(fields, dict) else fields
        return urlencode([(name, value) for name, value in pairs if value is not None], doseq=spread_lists)
    except (TypeError, ValueError):
        raise UntranslatableError("`data` and `params` should be text, a mapping or a list of pairs") from None


def _add_browser(job: Settings, draft: Draft) -> None:
    draft.fetcher.update(given(render_js=True, user_agent=job.text("useragent")))
    draft.notes += [f"`{key}`: {note}" for key, note in _BROWSER_NOTES.items() if job.get(key)]
    awaited = job.get("wait_for_selector") or job.get("wait_for")
    if isinstance(awaited, int | float):
        draft.notes.append(f"`wait_for`: {_BROWSER_NOTES['wait_for_timeout']}")
    elif isinstance(awaited, str):
        draft.fetcher["wait_for"] = awaited.removeprefix("css=")
    elif awaited:
        raise UntranslatableError("`wait_for` takes one CSS selector")
