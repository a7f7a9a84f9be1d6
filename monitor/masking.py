"""Hiding secrets that were written out in a job, from the users who may read that job."""

import re

from monitor.secrets import without_credentials

MASK = "********"

_CREDENTIAL_NAME = re.compile(
    r"token|key(?!word)|secret|pass|pwd|auth(?!or(?!iz))|cookie|session|sign|credential|^sig$|^appid$", re.IGNORECASE
)
_PARAMETER = re.compile(r"(?<=[?&;])([\w.\[\]-]{1,80})=([^&#\s]+)")
_PLACEHOLDER = re.compile(r"\$?\{\w+\}")


def names_a_credential(name: str) -> bool:
    return _CREDENTIAL_NAME.search(name) is not None


def masked_urls(text: str) -> str:
    """Without the passwords of the URLs in it, and the parameters that are named like credentials."""

    def masked(found: re.Match[str]) -> str:
        is_secret = names_a_credential(found[1]) and not _PLACEHOLDER.fullmatch(found[2])
        return f"{found[1]}={MASK}" if is_secret else found[0]

    return _PARAMETER.sub(masked, without_credentials(text))
