"""Models, which sessions with the same dataset and settings share."""

import threading
from dataclasses import dataclass, field

from msgspec.structs import replace

from oddsift_api.errors import BuildingError, ConflictError
from oddsift_api.services.cache import Cache
from oddsift_api.services.idempotency import digest_of
from oddsift_api.services.records import DatasetInfo, ModelInfo, Records, SessionInfo
from oddsift_api.store.base import NEW
from oddsift_api.store.collection import attempts
from oddsift_api.store.queue import BuildQueue
from oddsift_core import storable
from oddsift_core.model import Batch, ModelSettings
from oddsift_core.ranking import Ranking


def model_id_for(dataset: DatasetInfo, settings: ModelSettings) -> str:
    return f"mdl_{digest_of(dataset.id, dataset.created_at, dataset.rows, settings)}"


@dataclass
class LoadedModel:
    info: ModelInfo
    ranking: Ranking
    appended: list[Batch] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Models:
    def __init__(self, records: Records, cache: Cache, queue: BuildQueue) -> None:
        self._models, self._cache, self._queue = records.models, cache, queue

    def join(self, session: SessionInfo, model_id: str, rows: int) -> None:
        """Add a stored session to the model's users, and start a build if none is under way."""
        unbuilt = ModelInfo(
            id=model_id,
            dataset_id=session.dataset_id,
            rows=rows,
            settings=session.settings,
            sessions=frozenset(),
        )
        for _ in attempts():
            model, revision = self._models.find(model_id) or (unbuilt, NEW)
            if session.id in model.sessions:
                return
            usable = unbuilt if model.status == "failed" else model
            joined = replace(usable, sessions=model.sessions | {session.id})
            if self._models.commit(model_id, revision, joined):
                break
        if usable is unbuilt:
            self._queue.put(model_id)

    def leave(self, model_id: str, session_id: str) -> None:
        """Take a session off the model's users, and free the model if it was the last."""
        for _ in attempts():
            if not (found := self._models.find(model_id)):
                return
            model, revision = found
            if others := model.sessions - {session_id}:
                if self._models.commit(model_id, revision, replace(model, sessions=others)):
                    return
            elif self._models.delete(model_id, revision):
                self._cache.drop(model.token)
                return

    def load(self, model_id: str) -> LoadedModel:
        found = self._models.find(model_id)
        if found and found[0].status == "failed":
            raise ConflictError(f"This session's build failed. {found[0].error}")
        if not found or found[0].status != "ready":
            raise _building()
        info = found[0]

        def load() -> tuple[LoadedModel, int]:
            if (blob := self._models.blob(model_id, info.token)) is None:
                raise _building()
            return LoadedModel(info, storable.load(blob)), len(blob)

        return self._cache.load(info.token, load)


def _building() -> BuildingError:
    return BuildingError("This session is still building. Try again when its status is ready.")
