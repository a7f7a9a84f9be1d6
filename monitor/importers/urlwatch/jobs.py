"""One job of urlwatch or webchanges."""

import re
from typing import Any

from monitor.importers.draft import MOVES_ARE_SILENT, Draft, UntranslatableError
from monitor.importers.settings import Settings
from monitor.importers.urlwatch.chain import Chain, quoted
from monitor.importers.urlwatch.documents import Document
from monitor.importers.urlwatch.filters import filter_list, translate_filters
from monitor.importers.urlwatch.requests import add_request

# They shape only the look of the program's own reports, or its inner workings.
_IRRELEVANT = (
    *("kind", "index_number", "contextlines", "is_markdown", "markdown_padded_tables", "monospace", "tz", "_note"),
    *("suppress_repeated_errors", "http_client", "block_elements", "stderr"),
)
_NOTES = {
    "user_visible_url": "alerts link to the URL that is fetched",
    "treat_new_as_changed": "the first check stores a baseline and alerts nothing",
    "diff_tool": "changes are shown by Pagewarden's own diff",
    "suppress_error_ended": "a recovery is reported, unless a channel's `kinds` leaves it out",
}
_IGNORED_ERRORS = (
    *("ignore_connection_errors", "ignore_timeout_errors", "ignore_http_error_codes", "ignore_too_many_redirects"),
    *("ignore_incomplete_reads", "suppress_errors"),
)
_FAILURES_IF_IGNORED = 10
_LINE_START = re.compile(r"\^(?:\[(?P<signs>(?:\\?[@+ -])+)\]|(?P<sign>\\\+|\\?-))(?:\.\*\$?)?")


class JobReader:
    def __init__(self, program: str, defaults: Settings, *, ignore_noise: bool) -> None:
        self._program = program
        self._defaults = {kind: _renamed(defaults.section(kind).values) for kind in ("all", "url", "browser")}
        self._ignore_noise = ignore_noise

    def draft(self, document: Document) -> Draft:
        draft = Draft()
        draft.notes += [f"`{key}` is given twice and the last counts; is a `---` missing?" for key in document.repeated]
        with draft.trying():
            self._fill(draft, _renamed(Settings(document.value, "a job").values))
        if not (draft.name or draft.url):
            draft.name = f"job on line {document.line}"
        return draft

    def _fill(self, draft: Draft, own: dict[str, Any]) -> None:
        is_browser = bool(own.get("navigate") or own.get("use_browser"))
        job = Settings(self._with_defaults(own, "browser" if is_browser else "url"))
        draft.name, draft.url = job.text("name"), job.text("navigate") or job.text("url")
        draft.paused = not job.flag("enabled", True)
        draft.keys["tags"] = job.texts("tags")
        draft.original += [f"{key}: {quoted(job.values[key])}" for key in ("command", "filter") if job.get(key)]
        if job.get("command"):
            raise UntranslatableError("it runs a shell command, and Pagewarden only fetches URLs")
        if job.text("kind", "url") not in ("url", "browser"):
            draft.obstacles.append(f"the kind {job.text('kind')!r} is not built into {self._program}")
        add_request(job, draft, self._program, is_browser=is_browser)
        with draft.trying():
            translate_filters(filter_list(job.get("filter")), Chain(draft, self._program, self._ignore_noise))
        for add in (self._add_diff, _add_alerts, _refuse_older_versions, _note_the_rest):
            with draft.trying():
                add(job, draft)

    def _with_defaults(self, own: dict[str, Any], kind: str) -> dict[str, Any]:
        job = dict(own)
        for key, default in (*self._defaults[kind].items(), *self._defaults["all"].items()):
            if job.get(key) is None:
                job[key] = default
            elif self._program == "webchanges" and isinstance(default, dict) and isinstance(job[key], dict):
                job[key] = default | job[key]
        return job

    def _add_diff(self, job: Settings, draft: Draft) -> None:
        signs = {"+", "-"} - {sign for sign, key in (("-", "additions_only"), ("+", "deletions_only")) if job.flag(key)}
        for name, options in filter_list(job.get("diff_filter")):
            if name != "strip":
                draft.original.append(f"diff_filter: {quoted({name: options})}")
                signs &= _signs_kept(name, options)
        if not signs:
            raise UntranslatableError("it reports neither added nor removed lines")
        if len(signs) == 1:
            only = "added" if "+" in signs else "removed"
            draft.keys["diff"] = {"type": "auto" if self._ignore_noise else "hash", "only": only}
            draft.notes.append(MOVES_ARE_SILENT)


def _renamed(job: dict[str, Any]) -> dict[str, Any]:
    return {{"filters": "filter", "diff_filters": "diff_filter"}.get(key, key): value for key, value in job.items()}


def _signs_kept(name: str, options: Any) -> set[str]:
    """A filter on the diff carries over if it only picks lines by their + or -."""
    default = "text" if name.endswith("containing") else "re"
    pattern = (options if isinstance(options, dict) else {default: options}).get("re")
    found = _LINE_START.fullmatch(pattern) if isinstance(pattern, str) else None
    if found and name in ("grep", "keep_lines_containing"):
        return set(found["signs"] or found["sign"])
    if found and name in ("grepi", "delete_lines_containing"):
        return {"+", "-"} - set(found["signs"] or found["sign"])
    raise UntranslatableError(f"diff filter {name}: Pagewarden filters the page, not the diff; see `diff: keyword`")


def _add_alerts(job: Settings, draft: Draft) -> None:
    failures = int(job.number("max_tries"))
    if ignored := [f"`{key}`" for key in _IGNORED_ERRORS if job.get(key)]:
        failures = max(failures, _FAILURES_IF_IGNORED)
        draft.notes.append(f"{', '.join(ignored)}: no error is ignored for ever; {failures} in a row are reported")
    if failures > 1:
        draft.keys["alerts"] = {"failures": failures}


def _refuse_older_versions(job: Settings, draft: Draft) -> None:
    if job.number("compared_versions") > 1:
        raise UntranslatableError("`compared_versions`: a return to an earlier version would alert")


def _note_the_rest(job: Settings, draft: Draft) -> None:
    job.skip(*_IRRELEVANT)
    draft.notes += [f"`{key}`: {note}" for key, note in _NOTES.items() if job.get(key)]
    if note := job.get("note"):
        draft.notes.append(f"`note`: alerts do not carry it: {note}")
    differ = job.get("differ")
    if name := differ.get("name", "unified") if isinstance(differ, dict) else differ:
        is_layout = name in ("unified", "table", "wdiff")
        (draft.notes if is_layout else draft.obstacles).append(f"differ {name}: Pagewarden's own diff is used instead")
    draft.obstacles += [f"the key `{key}` has no equivalent" for key in job.unread() if job.values[key] is not False]
