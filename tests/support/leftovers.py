import sqlite3
from contextlib import closing

import redis


def leftovers(settings):
    """Name everything that the store holds, apart from what is about the store itself."""
    if settings.redis_url:
        with redis.Redis.from_url(settings.redis_url) as client:
            return sorted(set(client.keys()) - {b"oddsift:queue", b"oddsift:replicas"})
    with closing(sqlite3.connect(settings.data_dir / "oddsift.db")) as db:
        tables = [
            name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type='table'")
        ]
        return [table for table in tables if db.execute(f"SELECT 1 FROM {table}").fetchone()]
