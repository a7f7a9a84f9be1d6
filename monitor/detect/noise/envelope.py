"""Which lines of a JSON document describe the reply, and which the things that it is about."""

import re
from collections.abc import Iterator, Sequence

_WRAPPER = re.compile(
    r'\s*(?:"_*(?:meta(?:_?data)?|status|head(?:ers?)?|info|debug|context|extensions|common|data|result|payload|body'
    r'|response(?:_?(?:header|metadata))?)": )?\{',
    re.IGNORECASE,
)


def nested(texts: Sequence[str]) -> Iterator[bool]:
    """For each line, whether it is within a list or a named thing. A `timestamp` there is that thing's own."""
    within = [False]
    for text in texts:
        yield within[-1]
        if text.endswith(("{", "[")):
            within.append(within[-1] or not _WRAPPER.fullmatch(text))
        elif text.strip() in ("}", "]") and len(within) > 1:
            within.pop()
