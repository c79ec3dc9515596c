"""Creating, describing and deleting sessions."""

import time
from typing import Any

from oddsift_api.errors import ConflictError, NotFoundError
from oddsift_api.services.builds import Builds
from oddsift_api.services.idempotency import digest_of, new_id, require_same_request
from oddsift_api.services.models import Models, model_id_for
from oddsift_api.services.records import Records, SessionInfo, now
from oddsift_api.store.base import NEW
from oddsift_core.errors import InvalidInputError
from oddsift_core.features import NOTHING_VARIES
from oddsift_core.labels import LABELS
from oddsift_core.model import ModelSettings, Progress


class Sessions:
    def __init__(
        self, records: Records, models: Models, builds: Builds, build_wait_seconds: float
    ) -> None:
        self._records, self._models, self._builds = records, models, builds
        self._build_wait_seconds = build_wait_seconds

    def create(self, dataset_id: str, **request: Any) -> dict[str, Any]:
        """Store a session, wait a little for a worker to build its model, and describe it."""
        session = self._store(dataset_id, **request)
        deadline, pause = time.monotonic() + self._build_wait_seconds, 0.005
        while (described := self.get(session.id))["status"] == "building":
            if time.monotonic() >= deadline:
                break
            time.sleep(pause)
            pause = min(pause * 1.2, 0.05)
        return self._unless_failed(described)

    def create_now(
        self, dataset_id: str, progress: Progress = lambda _: None, **request: Any
    ) -> str:
        """Store a session, build its model in this process, and return its id."""
        session = self._store(dataset_id, **request)
        while (described := self.get(session.id))["status"] == "building":
            self._builds.build(session.model_id, progress, take_over=True)
        return str(self._unless_failed(described)["id"])

    def get(self, session_id: str) -> dict[str, Any]:
        return self.describe(self._records.sessions.get(session_id))

    def page(self, limit: int, offset: int, dataset_id: str | None) -> dict[str, Any]:
        if dataset_id is None:
            sessions, total = self._records.sessions.page(limit, offset)
        else:
            matching = self.of_dataset(dataset_id)
            sessions, total = matching[offset : offset + limit], len(matching)
        return {"items": [self.describe(session) for session in sessions], "total": total}

    def describe(self, session: SessionInfo) -> dict[str, Any]:
        return {
            "id": session.id,
            "name": session.name,
            "dataset_id": session.dataset_id,
            "created_at": session.created_at,
            "strategy": session.settings.strategy,
            "detector": session.settings.detector,
            "seed": session.settings.seed,
            "group_duplicates": session.settings.group_duplicates,
            "options": session.settings.options,
            "budget": session.budget,
            "version": session.version,
            "counts": {label: session.counts.get(label, 0) for label in LABELS},
            **self._build_state(session.model_id),
        }

    def of_dataset(self, dataset_id: str) -> list[SessionInfo]:
        return [each for each in self._records.sessions.all() if each.dataset_id == dataset_id]

    def delete(self, session_id: str) -> None:
        self._remove(self._records.sessions.get(session_id))

    def delete_dataset(self, dataset_id: str, *, cascade: bool) -> None:
        self._records.datasets.get(dataset_id)
        if (sessions := self.of_dataset(dataset_id)) and not cascade:
            raise ConflictError(
                f"This dataset has {len(sessions)} session(s), such as {sessions[0].id}. Delete "
                "them first, or pass cascade=true to delete them and their labels too."
            )
        self._records.datasets.delete(dataset_id)
        # Listing again catches a session that was created meanwhile.
        for session in self.of_dataset(dataset_id):
            self._remove(session)

    def mend(self, session: SessionInfo) -> None:
        """Give a stored session its model, or remove it if its dataset is gone."""
        try:
            self._records.datasets.get(session.dataset_id)
        except NotFoundError:
            self._remove(session)
        else:
            self._models.join(session, session.model_id, session.fitted_rows)

    def _store(
        self,
        dataset_id: str,
        *,
        name: str | None = None,
        budget: int | None = None,
        request_key: str | None = None,
        **choices: Any,
    ) -> SessionInfo:
        settings = ModelSettings.of(**choices)
        dataset = self._records.datasets.get(dataset_id)
        if dataset.duplicate_rows == dataset.rows - 1:
            raise InvalidInputError(NOTHING_VARIES)
        session = SessionInfo(
            id=new_id("ses", request_key),
            name=name,
            created_at=now(),
            dataset_id=dataset_id,
            settings=settings,
            budget=budget,
            model_id=model_id_for(dataset, settings),
            fitted_rows=dataset.rows,
            request_digest=digest_of(dataset_id, name, budget, choices),
        )
        self._records.sessions.commit(session.id, NEW, session)
        stored = self._records.sessions.get(session.id)
        require_same_request(stored.request_digest, session.request_digest)
        self.mend(stored)
        return stored

    def _unless_failed(self, described: dict[str, Any]) -> dict[str, Any]:
        """A build that fails while its creator waits is a refusal, and leaves nothing."""
        if described["status"] == "failed":
            self.delete(described["id"])
            raise InvalidInputError(described["error"])
        return described

    def _remove(self, session: SessionInfo) -> None:
        self._records.sessions.delete(session.id)
        self._models.leave(session.model_id, session.id)

    def _build_state(self, model_id: str) -> dict[str, Any]:
        found = self._records.models.find(model_id)
        if not found or found[0].status == "queued":
            return {"status": "building", "progress": 0.0, "error": None}
        return {"status": found[0].status, "progress": found[0].progress, "error": found[0].error}
