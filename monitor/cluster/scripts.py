"""Lua scripts, which Redis runs whole or not at all. They tell the time by Redis, so nodes' clocks needn't agree."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

from redis import Redis, RedisError

from monitor.errors import QueueError
from monitor.secrets import without_credentials

PREFIX = "pagewarden:"

_PROLOGUE = f"""
local P, clock = '{PREFIX}', redis.call('TIME')
local now = clock[1] + clock[2] / 1000000
local commands = {{}}
"""
_EPILOGUE = "\nreturn commands[ARGV[1]](cjson.decode(ARGV[2]))"


class Script:
    """A file of functions `commands.NAME(arguments)`, each called with one JSON object."""

    def __init__(self, server: Redis, name: str) -> None:
        source = files("monitor.cluster").joinpath(f"lua/{name}.lua").read_text(encoding="utf-8")
        self._run = server.register_script(_PROLOGUE + source + _EPILOGUE)

    def __call__(self, command: str, **arguments: object) -> Any:
        with reaching_redis():
            return self._run(args=[command, json.dumps(arguments)])


@contextmanager
def reaching_redis() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise QueueError(f"Redis cannot be used: {without_credentials(str(error))}") from error
