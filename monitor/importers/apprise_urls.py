"""Apprise URLs as channels: a built-in one where it sends to the same place, and otherwise `apprise`."""

import base64
import re
from importlib.util import find_spec
from urllib.parse import unquote

from monitor.importers.draft import Definition, UntranslatableError, step

# Only without a query: its options are Apprise's, and may change where a message goes.
_BUILT_IN = (
    (r"discord://(?:[^@/]*@)?(\d+)/([\w-]+)/?", "discord", "https://discord.com/api/webhooks/{}/{}"),
    (r"(https://discord(?:app)?\.com/api/webhooks/\d+/[\w-]+)/?", "discord", "{}"),
    (r"slack://(?:[^@/]*@)?(T\w+)/(B\w+)/(\w+)/?", "slack", "https://hooks.slack.com/services/{}/{}/{}"),
    (r"(https://hooks\.slack\.com/services/\w+/\w+/\w+)/?", "slack", "{}"),
    (r"ntfys?://([\w-]+)/?", "ntfy", "https://ntfy.sh/{}"),
    (r"ntfy(s?)://([\w-]+(?:\.[\w-]+)+(?::\d+)?)/([\w-]+)/?", "ntfy", "http{}://{}/{}"),
    (r"wecombot://([\w-]+)/?", "wecom", "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={}"),
    (r"feishu://([\w-]+)/?", "feishu", "https://open.feishu.cn/open-apis/bot/v2/hook/{}"),
)
_TELEGRAM = re.compile(r"tgram://(?:bot)?(\d+:[\w-]+)((?:/-?\d+(?::\d+)?)+)/?", re.ASCII)
_DINGTALK = re.compile(r"dingtalk://(?:(\w+)@)?(\w+)/?", re.ASCII)
# changedetection.io adds these schemes to Apprise's.
_REQUEST = re.compile(r"(get|post|put|delete|patch|head)(s?)://(?:([^/@]*)@)?([^?]*)(?:\?(.*))?", re.DOTALL)


def channels_for(url: str) -> list[Definition]:
    for pattern, kind, address in _BUILT_IN:
        if found := re.fullmatch(pattern, url, re.ASCII):
            return [step(kind, url=address.format(*found.groups()))]
    if found := _TELEGRAM.fullmatch(url):
        chats = (chat.partition(":") for chat in found[2].split("/")[1:])
        return [step("telegram", token=found[1], chat_id=chat, thread_id=topic) for chat, _, topic in chats]
    if found := _DINGTALK.fullmatch(url):
        return [step("dingtalk", url=f"https://oapi.dingtalk.com/robot/send?access_token={found[2]}", secret=found[1])]
    if found := _REQUEST.fullmatch(url):
        return [_webhook(*found.groups(""))]
    _check_service(url)
    return [step("apprise", url=url)]


def _webhook(method: str, secure: str, login: str, address: str, query: str) -> Definition:
    if method != "post":
        raise UntranslatableError(f"a webhook is sent by POST, not {method.upper()}")
    headers = {"Authorization": f"Basic {base64.b64encode(unquote(login).encode()).decode()}"} if login else {}
    parameters = []
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        if name.startswith("+"):
            headers[unquote(name[1:])] = unquote(value)
        else:
            parameters.append(pair.removeprefix("-"))
    return step(
        "webhook", url=f"http{secure}://{address}{'?' * bool(parameters)}{'&'.join(parameters)}", headers=headers
    )


def _check_service(url: str) -> None:
    """Without Apprise, checking the channel says how to install it."""
    if find_spec("apprise"):
        from monitor.notify.channels import DeliveryError
        from monitor.notify.channels.apprise import Apprise

        try:
            _ = Apprise(type="apprise", url=url).limit
        except (DeliveryError, ValueError):
            raise UntranslatableError("Apprise cannot use this URL") from None
