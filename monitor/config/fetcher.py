"""How a job's page is requested."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from monitor.extract.charsets import codec_named
from monitor.fields import Duration, Headers, HttpUrl, Many, Name, Text, check_http_url
from monitor.model import Model, mistakes

_SIZE_UNITS = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "kib": 2**10, "mib": 2**20}


def _size(value: object) -> object:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?)\s*([a-z]*)", str(value).strip().lower())
    if not found or found[2] not in _SIZE_UNITS:
        raise ValueError(f"{value!r} is not a size; write bytes, or a form such as 500KB or 20MB")
    return int(float(found[1]) * _SIZE_UNITS[found[2]])


def _check_encoding(label: str) -> str:
    if not codec_named(label):
        raise ValueError(f"unknown encoding {label!r}; common ones are utf-8, gbk, big5 and windows-1252")
    return label


def _check_proxy(url: str) -> str:
    if url.lower().startswith("socks"):
        raise ValueError("SOCKS proxies are not supported; use the proxy's HTTP port, as http://HOST:PORT")
    return check_http_url(url)


def _check_header_value(text: str) -> str:
    if not text.isprintable():
        raise ValueError("this holds a line break or a control character")
    return text


def cookie_pairs(header: str) -> dict[str, str]:
    pairs = (pair.strip().partition("=") for pair in header.split(";"))
    return {name: value for name, _, value in pairs if name}


def _cookies(value: object) -> object:
    """Also a Cookie header, as copied from a browser."""
    return cookie_pairs(value) if isinstance(value, str) else value


def _auth_parts(value: object) -> object:
    parts = value.split(":", 1) if isinstance(value, str) else value
    if not isinstance(parts, list):
        return parts
    if len(parts) != 2:
        raise ValueError("write {username: ..., password: ...} or {bearer: ...}")
    return {"username": parts[0], "password": parts[1]}


HeaderValue = Annotated[Text, AfterValidator(_check_header_value)]
Timeout = Annotated[Duration, Field(gt=0)]
Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"],
    BeforeValidator(lambda method: method.upper() if isinstance(method, str) else method),
]


class Auth(Model):
    """HTTP Basic with `username` and `password`, or a `bearer` token."""

    username: Text | None = None
    password: Text = Field(default="", repr=False)
    bearer: HeaderValue | None = Field(default=None, repr=False)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.username is None) == (self.bearer is None):
            raise ValueError("give either `username` and `password`, or `bearer`")
        return self


class Fetcher(Model):
    """How the page is requested."""

    method: Method | None = None
    headers: Headers = Field(default_factory=dict)
    cookies: Annotated[
        dict[HeaderValue, HeaderValue], BeforeValidator(_cookies), WithJsonSchema({"type": ["object", "string"]})
    ] = Field(default_factory=dict)
    body: Text | None = None
    form: dict[str, Many[Text]] | None = None
    json_body: Any = Field(default=None, alias="json")
    auth: Annotated[Auth, BeforeValidator(_auth_parts, json_schema_input_type=Auth | str)] | None = None
    timeout: Timeout = 30
    connect_timeout: Timeout = 10
    retries: int = Field(default=2, ge=0, le=10)
    encoding: Annotated[Name, AfterValidator(_check_encoding)] | None = None
    user_agent: Many[HeaderValue] = ()
    proxy: Many[Annotated[str, AfterValidator(_check_proxy)]] = ()
    fallback_urls: Many[HttpUrl] = ()
    accept_status: Many[Annotated[int, Field(ge=200, le=599)]] = ()
    max_bytes: Annotated[
        int, Field(gt=0, le=200_000_000), BeforeValidator(_size), WithJsonSchema({"type": ["integer", "string"]})
    ] = 10_000_000
    verify_tls: bool = True
    obey_robots: bool = True
    delay: Duration = 1

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        bodies = {"body": self.body, "form": self.form, "json": self.json_body}
        given = [key for key, value in bodies.items() if value is not None]
        if len(given) > 1:
            raise mistakes([((given[1],), f"a request has one body, and `{given[0]}` is given too")])
        return self

    @property
    def http_method(self) -> str:
        has_body = any(body is not None for body in (self.body, self.form, self.json_body))
        return self.method or ("POST" if has_body else "GET")
