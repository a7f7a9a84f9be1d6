"""A watch's notification URLs and message, as channels."""

import re

from monitor.importers.apprise_urls import channels_for
from monitor.importers.changedetection.watch import Watch
from monitor.importers.checking import checked_channel
from monitor.importers.draft import Definition, Draft, Imported, UntranslatableError

_USUAL = {
    "notification_title": "ChangeDetection.io Notification - {{watch_url}}",
    "notification_body": "{{watch_url}} had a change.\n---\n{{diff}}\n---",
}
_TOKEN = re.compile(r"\{\{\s*(\w+)\s*(\|\s*tojson\s*)?\}\}")
_OUR_NAMES = {
    "watch_url": "url",
    "watch_title": "job.name",
    "watch_uuid": "job.id",
    "watch_tag": "tags | join(', ')",
    "diff": "diff",
    "diff_patch": "diff",
    "diff_added": "added | join('\\n')",
    "diff_removed": "removed | join('\\n')",
    "diff_url": "diff_url",
}


def add_notifier(watch: Watch, draft: Draft, imported: Imported) -> None:
    if watch.own.flag("notification_muted") or watch.datastore.application.flag("all_muted"):
        draft.notes.append("it was muted, so its changes are stored and go to no channel but the terminal")
        return
    names = []
    urls = watch.notifying("notification_urls").texts("notification_urls")
    for url in (each.strip() for each in urls if not each.lstrip().startswith("#")):
        scheme = re.split(r"[^a-z0-9]", url.lower())[0][:20] or "unknown"
        with draft.trying(f"the {scheme}:// notification"):
            if "{{" in url or "{%" in url:
                raise UntranslatableError("its URL holds a Jinja template")
            for channel in channels_for(url):
                stem = scheme if channel["type"] == "apprise" else channel["type"]
                names.append(imported.add_channel(stem, checked_channel(channel | _wording(watch, draft, channel))))
    if names:
        draft.keys["notifier"] = list(dict.fromkeys(names))


def _wording(watch: Watch, draft: Draft, channel: Definition) -> Definition:
    """People get Pagewarden's own message unless the user wrote one. A program needs the body that it knows."""
    title, body = (watch.notifying(key).text(key).replace("\r\n", "\n").strip() for key in _USUAL)
    if channel["type"] == "webhook":
        return {"template": _template(body or _USUAL["notification_body"])}
    if title in ("", _USUAL["notification_title"]):
        title = ""
    if body in ("", _USUAL["notification_body"]):
        body = title and _USUAL["notification_body"]
    try:
        return {"template": _template(f"{title}\n{body}".strip())} if body else {}
    except UntranslatableError as error:
        if (note := f"alerts have the standard wording, because {error}") not in draft.notes:
            draft.notes.append(note)
        return {}


def _template(text: str) -> str:
    strangers = [token[0] for token in _TOKEN.finditer(text) if token[1] not in _OUR_NAMES]
    if strangers or re.search(r"\{[{%#]", _TOKEN.sub("", text)):
        raise UntranslatableError(f"the message uses {strangers[0] if strangers else 'Jinja logic'}")
    return _TOKEN.sub(lambda token: f"{{{{ {_OUR_NAMES[token[1]]}{' | tojson' if token[2] else ''} }}}}", text)
