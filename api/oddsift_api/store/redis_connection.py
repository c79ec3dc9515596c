"""Reaching a standalone Redis, a Sentinel group or a Cluster, chosen by URL."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode
from redis.connection import parse_url
from redis.exceptions import RedisClusterException
from redis.retry import Retry

from oddsift_api.errors import StoreFullError, StoreUnavailableError
from oddsift_core.errors import InvalidInputError

_T = TypeVar("_T")
_TIMEOUT_SECONDS = 2.0
_SCHEMES = [
    f"{base}{kind}" for kind in ("", "+sentinel", "+cluster") for base in ("redis", "rediss")
]
_MOVED_OR_GONE = (redis.ConnectionError, redis.ReadOnlyError, redis.exceptions.ClusterError)


class RedisConnection:
    """Hands out the primary that holds a key, and turns every failure into ours."""

    def __init__(self, url: str) -> None:
        try:
            self._kind, self._addresses, self._path, self._options = _parse(url)
        except ValueError as error:
            # The URL may hold a password, so it is not echoed.
            raise InvalidInputError(
                "The Redis URL is not valid. Write redis://[user:password@]host:port[/db], "
                "redis+sentinel://host:port,host:port/name or redis+cluster://host:port,host:port; "
                "rediss in place of redis turns on TLS."
            ) from error
        self._client: Any = None
        self._lock = threading.Lock()

    def run(self, key: str, work: Callable[[Any], _T]) -> _T:
        """Call `work` with the key's primary, and once more if that has moved or restarted."""
        try:
            try:
                return work(self._primary(key))
            except redis.exceptions.AskError as redirect:
                return work(self._importing(redirect.host, redirect.port))
            except _MOVED_OR_GONE:
                self.rediscover()
                return work(self._primary(key))
        except redis.OutOfMemoryError as error:
            raise StoreFullError(
                "Redis is full. Delete a dataset or a session, or raise its maxmemory."
            ) from error
        except (redis.RedisError, RedisClusterException) as error:
            if isinstance(error, redis.TimeoutError) and self._kind == "cluster":
                threading.Thread(target=self.rediscover, daemon=True).start()
            raise StoreUnavailableError(f"Redis is not available: {error}") from error

    def command(self, name: str, key: str, *arguments: Any) -> Any:
        return self.run(key, lambda primary: primary.execute_command(name, key, *arguments))

    def address_of(self, primary: Any) -> str:
        pool = primary.connection_pool
        if self._kind == "sentinel":
            return "{}:{}".format(*pool.master_address or ("", ""))
        return "{host}:{port}".format(**pool.connection_kwargs)

    def primaries(self) -> list[Any]:
        client = self._connected()
        if self._kind == "cluster":
            return [client.get_redis_connection(node) for node in client.get_primaries()]
        return [client]

    def _primary(self, key: str) -> Any:
        client = self._connected()
        if self._kind == "cluster":
            # The node's own client, since WAIT must follow a write on the same connection.
            return client.get_redis_connection(client.get_node_from_key(key))
        return client

    def _importing(self, host: str, port: int) -> Any:
        """Return the node to which a key's slot is moving."""
        node = self._client.get_node(host, port) or ClusterNode(host, port)
        return _Asking(self._client.get_redis_connection(node))

    def rediscover(self) -> None:
        if self._kind == "sentinel" and self._client:  # A new connection asks the sentinels.
            self._client.connection_pool.disconnect(inuse_connections=False)
        elif self._kind == "cluster" and self._client:
            try:
                self._client.nodes_manager.initialize()
            except (redis.RedisError, RedisClusterException):
                return  # The next call reports it.

    def _connected(self) -> Any:
        if self._client is None:
            try:
                client = self._connect()
            except (TypeError, ValueError) as error:
                raise InvalidInputError(f"An option in the Redis URL is wrong: {error}.") from error
            with self._lock:
                self._client = self._client or client
        return self._client

    def _connect(self) -> Any:
        options = dict(self._options)
        if self._kind == "cluster":
            nodes = [ClusterNode(*address) for address in self._addresses]
            return redis.RedisCluster(startup_nodes=nodes, **options)
        if self._kind == "sentinel":
            name, _, database = self._path.partition("/")
            database = options.pop("db", database or 0)
            own = {each: options.pop(f"sentinel_{each}", None) for each in ("username", "password")}
            sentinel = redis.Sentinel(self._addresses, sentinel_kwargs=options | own)
            return sentinel.master_for(name, db=int(database), **options)
        options.setdefault("db", int(self._path or 0))
        return redis.Redis(*self._addresses[0], **options)


class _Asking(redis.Redis):
    """A node takes a command for a slot that it is importing only straight after ASKING."""

    def __init__(self, node: Any) -> None:
        super().__init__(connection_pool=node.connection_pool)

    def execute_command(self, *command: Any, **options: Any) -> Any:
        return self.pipeline().execute_command(*command, **options).execute()[1]

    def pipeline(self, *_: Any, **__: Any) -> Any:
        return super().pipeline(transaction=False).execute_command("ASKING")


def _parse(url: str) -> tuple[str, list[tuple[str, int]], str, dict[str, Any]]:
    scheme, _, rest = url.partition("://")
    if scheme not in _SCHEMES:
        raise ValueError(scheme)
    base, _, kind = scheme.partition("+")
    location, _, query = rest.partition("?")
    credentials, _, location = location.rpartition("@")
    hosts, _, path = location.partition("/")
    default_port = 26379 if kind == "sentinel" else 6379
    places = [urlsplit(f"//{host}") for host in hosts.split(",")]
    addresses = [(place.hostname or "localhost", place.port or default_port) for place in places]
    if not (path if kind == "sentinel" else path == "" or path.isdigit()):
        raise ValueError(path)
    username, _, password = map(unquote, credentials.partition(":"))
    given = parse_url(f"redis://?{urlencode(parse_qsl(query))}")
    options = {
        "username": username or None,
        "password": password or None,
        "socket_timeout": _TIMEOUT_SECONDS,
        "socket_connect_timeout": _TIMEOUT_SECONDS,
        "retry": Retry(NoBackoff(), 0),  # `run` retries, once.
        "protocol": 2,
        "ssl": base == "rediss",
    }
    return kind, addresses, path.strip("/"), options | given
