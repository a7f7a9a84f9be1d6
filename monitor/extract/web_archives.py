"""A page that a browser saved as a single file (MHTML)."""

import re
from dataclasses import replace

from monitor.extract.content import Reply

_STARTS = (b"From: <Saved by", b'From: "Saved by', b"MIME-Version:")
_RELATED = re.compile(rb"^Content-Type: multipart/related", re.MULTILINE | re.IGNORECASE)


def page_within(reply: Reply) -> Reply:
    """The archive's first web page, or the reply as it is."""
    if not (reply.body.startswith(_STARTS) and _RELATED.search(reply.body[:4096])):
        return reply
    from email import message_from_bytes

    try:
        page = next(part for part in message_from_bytes(reply.body).walk() if part.get_content_type() == "text/html")
    except (StopIteration, RecursionError):
        return reply
    body = page.get_payload(decode=True)
    return replace(reply, content_type=str(page["Content-Type"]), body=body) if isinstance(body, bytes) else reply
