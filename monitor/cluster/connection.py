"""The connection to Redis."""

from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from scrapy_redis.connection import get_redis

from monitor.cluster.scripts import reaching_redis
from monitor.errors import UsageError

_TIMEOUT_SECONDS = 10


def connect(url: str) -> Redis:
    """Callers wait and try again by their own rules, so the client doesn't."""
    timeouts = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
    try:
        server: Redis = get_redis(url=url, decode_responses=True, retry=Retry(NoBackoff(), 0), **timeouts)
    except ValueError:
        raise UsageError("PAGEWARDEN_REDIS_URL must be redis://HOST:PORT/DB, rediss://… or unix://…") from None
    with reaching_redis():
        server.ping()
    return server
