"""Whether a Redis is set up to keep what it is given. INFO works where CONFIG is forbidden."""

from collections.abc import Mapping
from typing import Any

from oddsift_api.errors import UnsafeStoreError


def require_safe(info: Mapping[str, Any]) -> None:
    risks = []
    # The volatile-* policies drop only keys with an expiry, and nothing stored has one.
    if (policy := info.get("maxmemory_policy", "")).startswith("allkeys"):
        risks.append(
            f"its eviction policy is {policy} "
            "(cure: redis-cli CONFIG SET maxmemory-policy noeviction)"
        )
    if not info.get("aof_enabled") and not info.get("connected_slaves"):
        risks.append(
            "it has neither an append-only file nor a replica "
            "(cure: redis-cli CONFIG SET appendonly yes)"
        )
    if risks:
        raise UnsafeStoreError(
            f"This Redis could lose labels: {', and '.join(risks)}. Put the same in redis.conf so "
            "that it lasts. To accept the risk instead, pass --allow-unsafe-redis or set "
            "ODDSIFT_ALLOW_UNSAFE_REDIS=true."
        )
