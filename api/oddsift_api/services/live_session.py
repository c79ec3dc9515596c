"""A worker's copy of a session, brought up to date from the store for every request."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec
from msgspec.structs import replace

from oddsift_api.errors import NotFoundError
from oddsift_api.services.cache import Cache
from oddsift_api.services.dataset_view import DatasetView
from oddsift_api.services.datasets import Datasets
from oddsift_api.services.models import LoadedModel, Models
from oddsift_api.services.records import Records, SessionInfo
from oddsift_api.store.collection import Collection, Cursor, News
from oddsift_core import storable
from oddsift_core.labels import LABELS, Event
from oddsift_core.review import Review

_decode_event = msgspec.json.Decoder(Event).decode
_EVENT_BYTES = 700  # Roughly what an event takes in memory, with its place in the ledger.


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
        weights = sum(array.nbytes for array in self.review.weights.values())
        return len(self.review.ranking) + 2 * weights + _EVENT_BYTES * len(self.events)

    def commit(self, events: Sequence[Event]) -> bool:
        """Store events with their weights, or return False if another writer came first."""
        weights = self.review.weights_after(events)
        counts = self.review.ledger.counts_after(events)
        info = replace(
            self.info,
            version=self.info.version + len(events),
            counts={label: counts[label] for label in LABELS},
        )
        fields = {} if weights is self.review.weights else {"weights": storable.dump(weights)}
        entries = [msgspec.json.encode(event) for event in events]
        revision = self._sessions.commit(
            info.id, self.cursor.revision, info, fields=fields, entries=entries
        )
        if revision:
            self.review.apply(events, weights)
            self.remember(info, self.cursor.after(revision, entries), events)
        return bool(revision)

    def remember(self, info: SessionInfo, cursor: Cursor, events: Sequence[Event]) -> None:
        self.request_keys.update(key for event in events for key in event.request_keys)
        self.events += events
        self.info, self.cursor = info, cursor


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
            self._refresh(session_id, live)
            self._cache.put(key, live, live.size, parent=live.model.info.token)
            yield live
        except NotFoundError:
            self._cache.drop(key)
            raise
        finally:
            live.lock.release()

    def _refresh(self, session_id: str, live: LiveSession) -> None:
        news = self._sessions.news(session_id, live.cursor, ["weights"])
        info = news.info if news else live.info
        # The dataset is read second, so that it has every row that the log names.
        live.dataset = self._datasets.open(info.dataset_id)
        if news:
            self._take_in(live, news)

    def _take_in(self, live: LiveSession, news: News[SessionInfo]) -> None:
        events = [_decode_event(entry) for entry in news.entries]
        same_model = live.cursor.revision and live.info.model_id == news.info.model_id
        if not same_model or (news.from_start and live.events):
            live.model = self._models.load(news.info.model_id)
            events = events if news.from_start else live.events + events
            live.review, live.events, live.request_keys = Review(live.model.ranking), [], set()
        stored = news.fields.get("weights")
        weights = storable.load(stored) if stored else live.review.weights_after(events)
        live.review.apply(events, weights)
        live.remember(news.info, news.cursor, events)
