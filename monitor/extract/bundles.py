"""The pages of one list as one reply, so that they are stored, compared and cleaned anew like any other."""

from collections.abc import Sequence

from monitor.extract.content import Reply

# A line break can't come in a header, so no server can send this type.
_BUNDLE = "pages\n"
_LENGTH_BYTES = 8


def bundle(replies: Sequence[Reply]) -> Reply:
    if len(replies) == 1:
        return replies[0]
    parts = (reply.to_bytes() for reply in replies)
    body = b"".join(len(part).to_bytes(_LENGTH_BYTES) + part for part in parts)
    return Reply(replies[0].url, replies[0].status, _BUNDLE, body)


def unbundle(reply: Reply) -> list[Reply]:
    if reply.content_type != _BUNDLE:
        return [reply]
    replies, at = [], 0
    while at < len(reply.body):
        start = at + _LENGTH_BYTES
        at = start + int.from_bytes(reply.body[at:start])
        replies.append(Reply.from_bytes(reply.body[start:at]))
    return replies
