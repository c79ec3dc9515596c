"""Everything that is stored, as types. Their fields are the stored format."""

from datetime import UTC, datetime
from typing import Literal

import msgspec

from oddsift_api.store.base import Store
from oddsift_api.store.collection import Collection
from oddsift_core.labels import Label
from oddsift_core.model_settings import ModelSettings
from oddsift_core.tables import Layout

Role = Literal["read", "review", "admin"]


def now() -> datetime:
    return datetime.now(UTC)


class DatasetInfo(msgspec.Struct, frozen=True, kw_only=True):
    """Its log holds a Segment per file, and its blobs hold their blocks."""

    id: str
    name: str
    created_at: datetime
    layout: Layout
    rows: int
    duplicate_rows: int  # In the first file.
    request_digest: str


class Segment(msgspec.Struct, frozen=True, kw_only=True):
    token: str  # Prefix of its blobs' names; never reused, so it is also a safe cache key.
    first_row: int
    rows: int
    block_rows: int
    request_key: str | None = None
    request_digest: str = ""


class ModelInfo(msgspec.Struct, frozen=True, kw_only=True):
    """Its blobs hold the ranking. It lives for as long as a session uses it."""

    id: str
    dataset_id: str
    rows: int  # Fitted on the dataset's first so many rows.
    settings: ModelSettings
    sessions: frozenset[str]
    status: Literal["queued", "building", "ready", "failed"] = "queued"
    progress: float = 0.0
    heartbeats: int = 0
    attempts: int = 0
    token: str = ""  # Names the attempt that holds the build, and then the blob that it made.
    error: str | None = None
    model_bytes: int = 0
    detector: str | None = None  # The one that "auto" chose.


class Claim(msgspec.Struct, frozen=True, kw_only=True):
    row: int
    reviewer: str
    expires_at: datetime
    request_keys: tuple[str, ...] = ()


class Rebuild(msgspec.Struct, frozen=True):
    model_id: str
    rows: int


class SessionInfo(msgspec.Struct, frozen=True, kw_only=True):
    """Its log holds the label events, and its `weights` field a checkpoint of their result."""

    id: str
    name: str | None
    created_at: datetime
    dataset_id: str
    settings: ModelSettings
    budget: int | None
    model_id: str
    fitted_rows: int
    request_digest: str
    rebuild: Rebuild | None = None  # The model that takes over once it is ready.
    version: int = 0  # The log's length.
    weights_version: int = 0  # How many of those events the checkpoint has taken in.
    counts: dict[str, int] = {}
    claims: list[Claim] = []
    examples: int = 0  # Labelled rows of other datasets, kept in its `examples` blob.

    @property
    def model_ids(self) -> list[str]:
        return [self.model_id, *([self.rebuild.model_id] if self.rebuild else [])]


class WebhookInfo(msgspec.Struct, frozen=True, kw_only=True):
    """Its log holds a Delivery per authentic event."""

    id: str
    session_id: str
    created_at: datetime
    preset: str
    secret: str  # Kept as it is, since a signature can only be checked with it.
    paths: dict[str, str]  # Those that differ from the preset's.
    labels: dict[str, Label]
    request_digest: str
    deliveries: int = 0


class Delivery(msgspec.Struct, frozen=True, kw_only=True):
    received_at: datetime
    delivery_id: str | None
    outcome: Literal["recorded", "unchanged", "superseded", "repeat", "ignored"]
    detail: str
    row_id: str | None = None
    label: Label | None = None
    ticket: str | None = None


class ApiKey(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    role: Role
    digest: str
    created_at: datetime
    revoked_at: datetime | None = None


class Records:
    def __init__(self, store: Store) -> None:
        self.datasets = Collection(store, "dataset", DatasetInfo)
        self.models = Collection(store, "model", ModelInfo)
        self.sessions = Collection(store, "session", SessionInfo)
        self.webhooks = Collection(store, "webhook", WebhookInfo)
        # One record holds every key, so that a request is checked with one read.
        self.keyrings = Collection(store, "keyring", list[ApiKey])
        self.kinds = [collection.kind for collection in vars(self).values()]
