"""A worker's copy of a session, brought up to date from the store for every request."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import msgspec
from msgspec.structs import replace

from oddsift_api.errors import BuildingError, NotFoundError, StoreUnavailableError
from oddsift_api.services.cache import Cache
from oddsift_api.services.datasets.service import Datasets
from oddsift_api.services.datasets.view import DatasetView
from oddsift_api.services.idempotency import require_same_request
from oddsift_api.services.models.service import LoadedModel, Models
from oddsift_api.services.sessions.known_labels import encoded_examples
from oddsift_api.store.collection import Collection, Cursor, News
from oddsift_api.store.records import Claim, Entry, Heard, Records, SessionInfo, now
from oddsift_core import storable
from oddsift_core.errors import ConflictError
from oddsift_core.review import Review
from oddsift_core.review.labels import LABELS
from oddsift_core.review.ledger import Ledger
from oddsift_core.review.log import Event
from oddsift_core.strategies.base import Weights

# Weights are a thousand times larger than a label, and learning a label takes microseconds.
# So they are stored only this often, and a worker learns the labels since then for itself.
CHECKPOINT_EVERY = 32
_EVENT_BYTES = 900  # Roughly what an event takes in memory, with its place in the ledger.
_COVERED_ROW_BYTES = 100
_WEIGHT_BYTES = 400_000
_BUILD_POLL_SECONDS = 0.05
_decode_entry = msgspec.json.Decoder(Entry).decode


class LiveSession:
    """Only ever holds what the store has acknowledged. Its labels and claims need no model."""

    info: SessionInfo
    dataset: DatasetView

    def __init__(self, sessions: Collection[SessionInfo]) -> None:
        self._sessions = sessions
        self.lock = threading.Lock()
        self.no_model = ConflictError()  # Why there is none, while there is none.
        self.restart(None, None)

    def restart(self, model: LoadedModel | None, review: Review | None) -> None:
        self.model, self._review = model, review
        self.ledger = review.ledger if review else Ledger()
        self.cursor = Cursor()
        self.entries: list[Entry] = []
        self.heard: dict[tuple[int, str | None], Heard] = {}  # By row and ticket.
        self._request_digests: dict[str, str] = {}

    @property
    def review(self) -> Review:
        if self._review is None:
            raise self.no_model.with_traceback(None)
        return self._review

    @property
    def size(self) -> int:
        labels = _EVENT_BYTES * self.ledger.version + _COVERED_ROW_BYTES * len(self.ledger.latest)
        return 2 * self.dataset.info.rows + _WEIGHT_BYTES + labels

    def claims(self) -> list[Claim]:
        """Return the claims that have not expired."""
        present = now()
        return [claim for claim in self.info.claims if claim.expires_at > present]

    def has_seen(self, request_key: str | None, digest: str = "") -> bool:
        if request_key not in self._request_digests:
            return False
        require_same_request(self._request_digests[request_key], digest)
        return True

    def commit(self, entry: Entry | None = None, **changes: Any) -> bool:
        """Store an entry and changes to the info, or return False if another writer came first.

        With neither it still writes, so that a repeated request waits for a replica too.
        """
        events = entry.events if entry else []
        counts = self.ledger.counts_after(events)
        labelled = {row for event in events if event.label for row in event.rows}
        claims = [each for each in changes.pop("claims", self.claims()) if each.row not in labelled]
        info = replace(
            self.info,
            version=self.info.version + len(events),
            counts={label: counts[label] for label in LABELS},
            claims=claims,
            **changes,
        )
        weights, replayed = self._weights_after(events)
        fields = {}
        if self._review and (replayed or info.version - info.checkpoint >= CHECKPOINT_EVERY):
            info = replace(info, weights_version=info.version, weights_model=info.model_id)
            fields["weights"] = storable.dump(weights)
        entries = [msgspec.json.encode(entry)] if entry else []
        revision = self._sessions.commit(
            info.id, self.cursor.revision, info, fields=fields, entries=entries
        )
        if revision:
            self._apply([entry] if entry else [], weights)
            self.info, self.cursor = info, self.cursor.after(revision, entries)
        return bool(revision)

    def take_in(self, news: News[SessionInfo]) -> None:
        entries = list(map(_decode_entry, news.entries))
        if self._review and news.info.checkpoint > self.ledger.version:
            stored, weights = self._sessions.with_field(news.info.id, "weights")
            # A newer checkpoint may have been written since the news was read.
            if (stored.model_id, stored.checkpoint) == (news.info.model_id, news.info.checkpoint):
                sizes = (len(entry.events) for entry in entries)
                versions = list(accumulate(sizes, initial=self.ledger.version))
                covered = versions.index(stored.checkpoint)
                self._apply(entries[:covered], storable.load(weights))
                entries = entries[covered:]
        events = [event for entry in entries for event in entry.events]
        self._apply(entries, self._weights_after(events)[0])
        self.info, self.cursor = news.info, news.cursor

    def _weights_after(self, events: Sequence[Event]) -> tuple[Weights, bool]:
        return self._review.weights_after(events) if self._review else ({}, False)

    def _apply(self, entries: Sequence[Entry], weights: Weights) -> None:
        if self._review:
            self._review.apply(entries, weights)
        for entry in entries:
            if not self._review:
                self.ledger.apply(entry)
            if entry.heard:
                self.heard[entry.heard.row, entry.heard.ticket] = entry.heard
            self._request_digests |= dict.fromkeys(entry.request_keys, entry.request_digest)
        self.entries += entries


class LiveSessions:
    def __init__(
        self,
        records: Records,
        cache: Cache,
        datasets: Datasets,
        models: Models,
        build_wait_seconds: float,
    ) -> None:
        self._sessions, self._cache = records.sessions, cache
        self._datasets, self._models = datasets, models
        self._build_wait_seconds = build_wait_seconds

    @contextmanager
    def open(self, session_id: str, *, wait: bool = True) -> Iterator[LiveSession]:
        """Yield the up-to-date session to one thread at a time.

        With `wait`, a model that is being built gets a few seconds to become ready.
        """
        key = ("session", session_id)
        live = self._cache.load(key, lambda: (LiveSession(self._sessions), 1000))
        deadline = time.monotonic() + wait * self._build_wait_seconds
        while True:
            # Threads that queue behind a store that hangs must not each wait to find that out.
            while not live.lock.acquire(timeout=1):
                self._sessions.get(session_id)
            try:
                self._refresh(session_id, live)
                self._cache.put(key, live, live.size, parent=live.model and live.model.info.token)
                is_building = not live.model and isinstance(live.no_model, BuildingError)
                if not is_building or time.monotonic() >= deadline:
                    yield live
                    return
            finally:
                live.lock.release()
            time.sleep(_BUILD_POLL_SECONDS)

    def _refresh(self, session_id: str, live: LiveSession) -> None:
        try:
            news = self._sessions.news(session_id, live.cursor)
        except NotFoundError:
            self._cache.drop(("session", session_id))
            raise
        if news and live.cursor.revision and _is_another(live, news):
            live.restart(None, None)
            news = self._sessions.news(session_id, live.cursor)
        info = news.info if news else live.info
        # The dataset is read second, so that it has every row that the log names.
        live.dataset = self._datasets.open(info.dataset_id)
        if not live.model and (model := self._model_for(live, info)):
            if live.cursor.revision:  # The log was read without a model, so nothing was learned.
                live.restart(None, None)
                self._refresh(session_id, live)
                return
            examples = encoded_examples(self._sessions, info, model.ranking.model)
            live.restart(model, Review(model.ranking, examples, live.dataset.segments[0].rows))
        self._catch_up_on_rows(live)
        if news:
            live.take_in(news)

    def _model_for(self, live: LiveSession, info: SessionInfo) -> LoadedModel | None:
        try:
            return self._models.load(info)
        except ConflictError as reason:
            live.no_model = reason
            return None

    def _catch_up_on_rows(self, live: LiveSession) -> None:
        while live.model and len(live.review.ranking) != live.dataset.info.rows:
            live.review.extend(self._models.ranking_for(live.model, live.dataset))
            if len(live.review.ranking) > live.dataset.info.rows:  # Another thread is ahead.
                live.dataset = self._datasets.open(live.dataset.info.id)
                if len(live.review.ranking) > live.dataset.info.rows:
                    self._cache.drop(live.model.info.token)
                    raise StoreUnavailableError("The store has gone back in time. Try again.")


def _is_another(live: LiveSession, news: News[SessionInfo]) -> bool:
    """Whether a rebuild, a failover or a new session of the same id outdates the whole copy."""
    before, after = live.info, news.info
    replaced = (before.model_id, before.created_at) != (after.model_id, after.created_at)
    return replaced or news.from_start
