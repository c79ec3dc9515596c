"""A worker's copy of a session, brought up to date from the store for every request."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec.structs import replace

from oddsift_api.errors import BuildingError, NotFoundError, StoreUnavailableError
from oddsift_api.services.cache import Cache
from oddsift_api.services.dataset_view import DatasetView
from oddsift_api.services.datasets import Datasets
from oddsift_api.services.models import LoadedModel, Models
from oddsift_api.services.priors import encoded_examples
from oddsift_api.services.records import Claim, Records, SessionInfo, now
from oddsift_api.store.collection import Collection, Cursor, News
from oddsift_core import storable
from oddsift_core.labels import LABELS, Event
from oddsift_core.review import Review
from oddsift_core.strategies.base import Weights

# Weights are a thousand times larger than a label, and learning a label takes microseconds.
# So they are stored only this often, and a worker learns the labels since then for itself.
CHECKPOINT_EVERY = 32
_EVENT_BYTES = 900  # Roughly what an event takes in memory, with its place in the ledger.
_WEIGHT_BYTES = 400_000
_decode_event = msgspec.json.Decoder(Event).decode


class LiveSession:
    """Only ever holds what the store has acknowledged."""

    info: SessionInfo
    model: LoadedModel
    dataset: DatasetView
    review: Review

    def __init__(self, sessions: Collection[SessionInfo]) -> None:
        self._sessions = sessions
        self.lock = threading.Lock()
        self.cursor = Cursor()
        self.events: list[Event] = []
        self.request_keys: set[str] = set()

    @property
    def size(self) -> int:
        return len(self.review.ranking) + _WEIGHT_BYTES + _EVENT_BYTES * len(self.events)

    def claims(self) -> list[Claim]:
        """Return the claims that have not expired."""
        present = now()
        return [claim for claim in self.info.claims if claim.expires_at > present]

    def commit(self, events: Sequence[Event] = (), **changes: Any) -> bool:
        """Store events and changes to the info, or return False if another writer came first."""
        weights, replayed = self.review.weights_after(events)
        counts = self.review.ledger.counts_after(events)
        info = replace(
            self.info,
            version=self.info.version + len(events),
            counts={label: counts[label] for label in LABELS},
            **changes,
        )
        fields = {}
        if replayed or info.version - info.weights_version >= CHECKPOINT_EVERY:
            info = replace(info, weights_version=info.version)
            fields["weights"] = storable.dump([info.model_id, info.version, weights])
        entries = [msgspec.json.encode(event) for event in events]
        revision = self._sessions.commit(
            info.id, self.cursor.revision, info, fields=fields, entries=entries
        )
        if revision:
            self._apply(events, weights)
            self.info, self.cursor = info, self.cursor.after(revision, entries)
        return bool(revision)

    def restart(self, model: LoadedModel, review: Review) -> None:
        self.model, self.review = model, review
        self.cursor, self.events, self.request_keys = Cursor(), [], set()

    def take_in(self, news: News[SessionInfo]) -> None:
        events = [_decode_event(entry) for entry in news.entries]
        if news.info.weights_version > len(self.events):
            model_id, version, weights = storable.load(
                self._sessions.field(news.info.id, "weights")
            )
            # A newer checkpoint may have been written since the news was read.
            if (model_id, version) == (news.info.model_id, news.info.weights_version):
                covered = version - len(self.events)
                self._apply(events[:covered], weights)
                events = events[covered:]
        self._apply(events, self.review.weights_after(events)[0])
        self.info, self.cursor = news.info, news.cursor

    def _apply(self, events: Sequence[Event], weights: Weights) -> None:
        if events:
            self.review.apply(events, weights)
            self.request_keys.update(key for event in events for key in event.request_keys)
            self.events += events


class LiveSessions:
    def __init__(self, records: Records, cache: Cache, datasets: Datasets, models: Models) -> None:
        self._sessions, self._cache = records.sessions, cache
        self._datasets, self._models = datasets, models

    @contextmanager
    def open(self, session_id: str) -> Iterator[LiveSession]:
        """Yield the up-to-date session to one thread at a time."""
        key = ("session", session_id)
        live = self._cache.load(key, lambda: (LiveSession(self._sessions), 1000))
        # Threads that queue behind a store that hangs must not each wait their turn to find out.
        while not live.lock.acquire(timeout=1):
            self._sessions.get(session_id)
        try:
            try:
                self._refresh(session_id, live)
            except BuildingError:  # A rebuild may have replaced the model between two reads.
                self._refresh(session_id, live)
            self._cache.put(key, live, live.size, parent=live.model.info.token)
            yield live
        finally:
            live.lock.release()

    def _refresh(self, session_id: str, live: LiveSession) -> None:
        try:
            news = self._sessions.news(session_id, live.cursor)
        except NotFoundError:
            self._cache.drop(("session", session_id))
            raise
        if news and live.cursor.revision and _is_another(live, news):
            live.cursor = Cursor()
            news = self._sessions.news(session_id, live.cursor)
        info = news.info if news else live.info
        # The dataset is read second, so that it has every row that the log names.
        live.dataset = self._datasets.open(info.dataset_id)
        if not live.cursor.revision:
            model = self._models.load(info.model_id)
            examples = encoded_examples(self._sessions, info, model.ranking.model)
            live.restart(model, Review(model.ranking, examples))
        while len(live.review.ranking) != live.dataset.info.rows:
            live.review.extend(self._models.ranking_for(live.model, live.dataset))
            if len(live.review.ranking) > live.dataset.info.rows:  # Another thread is ahead.
                live.dataset = self._datasets.open(info.dataset_id)
                if len(live.review.ranking) > live.dataset.info.rows:
                    self._cache.drop(live.model.info.token)
                    raise StoreUnavailableError("The store has gone back in time. Try again.")
        if news:
            live.take_in(news)


def _is_another(live: LiveSession, news: News[SessionInfo]) -> bool:
    """Whether a rebuild, a failover or a new session of the same id outdates the whole copy."""
    before, after = live.info, news.info
    replaced = (before.model_id, before.created_at) != (after.model_id, after.created_at)
    return replaced or (news.from_start and bool(live.events))
