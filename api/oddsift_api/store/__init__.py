"""Where state lives: Redis in a deployment, or an embedded SQLite file."""

from oddsift_api.settings import Settings
from oddsift_api.store.base import Store


def open_store(settings: Settings) -> Store:
    if settings.redis_url:
        from oddsift_api.store.redis import RedisStore

        return RedisStore(settings.redis_url, allow_unsafe=settings.allow_unsafe_redis)
    from oddsift_api.store.sqlite import SqliteStore

    return SqliteStore(settings.data_dir)
