"""Labels that are known before a session starts: in a column, or in another session."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace

from oddsift_api.services.dataset_view import DatasetView, parquet_of
from oddsift_api.services.records import SessionInfo, now
from oddsift_api.store.collection import Collection
from oddsift_core import storable
from oddsift_core.errors import InvalidInputError, TooLargeError
from oddsift_core.jit import Int8s
from oddsift_core.labels import ANSWERS, Event, Ledger, labels_in
from oddsift_core.model import Model
from oddsift_core.scoring import Encoded
from oddsift_core.tables import Layout, conform

MOST_LABELS = 100_000


@dataclass
class Priors:
    """Labels on the dataset's own rows, and examples: labelled rows that it does not hold."""

    events: list[Event] = field(default_factory=list)
    examples: list[pl.DataFrame] = field(default_factory=list)
    answers: list[int] = field(default_factory=list)

    def blobs(self) -> dict[str, bytes]:
        if not self.answers:
            return {}
        rows = parquet_of(pl.concat(self.examples, how="vertical_relaxed"))
        return {"examples": storable.dump([rows, np.array(self.answers, np.int8)])}


def from_column(dataset: DatasetView, column: str, positive: Sequence[str]) -> Priors:
    dataset.info.layout.column(column)
    labels = labels_in(dataset.table(columns=[column]).frame[column], positive)
    rows = [row for row, label in enumerate(labels) if label]
    if len(rows) > MOST_LABELS:
        raise TooLargeError(
            f"Column {column!r} has {len(rows)} labels, and a session starts from at most "
            f"{MOST_LABELS}. Leave the cells of unreviewed rows empty."
        )
    recorded_at = now()
    events = [
        Event(row, labels[row], row_id, source="prior", recorded_at=recorded_at)
        for row, row_id in zip(rows, dataset.row_ids(rows), strict=True)
    ]
    return Priors(events)


def from_session(
    sessions: Collection[SessionInfo],
    earlier: SessionInfo,
    source: DatasetView,
    dataset: DatasetView,
    layout: Layout,
) -> Priors:
    """A row keeps its label if the dataset holds it too. Any other becomes an example."""
    ledger = Ledger()
    entries = sessions.entries(earlier.id, range(earlier.version))
    ledger.apply(msgspec.json.decode(entry, type=Event) for entry in entries)
    lessons = ledger.lessons()
    rows = [event.row for event in lessons]
    priors = Priors()
    try:
        if earlier.examples:
            frame, answers = _stored_examples(sessions, earlier)
            priors = Priors([], [conform(frame, layout)], answers.tolist())
        if source.info.id != dataset.info.id and lessons:
            frame = conform(source.take(rows), layout)
            rows = _same_rows(frame, [event.row_id for event in lessons], dataset, layout)
            priors.examples.append(frame.filter(np.array(rows) < 0))
    except InvalidInputError as error:
        raise InvalidInputError(
            f"Session {earlier.id} reviewed another kind of table. {error}"
        ) from error
    for event, row in zip(lessons, rows, strict=True):
        if row < 0:
            priors.answers.append(ANSWERS[event.label])
        else:
            prior = replace(event, row=row, source="prior", decided_at=None, request_keys=())
            priors.events.append(prior)
    return priors


def encoded_examples(
    sessions: Collection[SessionInfo], session: SessionInfo, model: Model
) -> tuple[Encoded, Int8s] | None:
    if not session.examples:
        return None
    frame, answers = _stored_examples(sessions, session)
    return model.encode(frame).encoded, answers


def _stored_examples(
    sessions: Collection[SessionInfo], session: SessionInfo
) -> tuple[pl.DataFrame, Int8s]:
    if (blob := sessions.blob(session.id, "examples")) is None:
        raise sessions.missing(session.id)
    rows, answers = storable.load(blob)
    return pl.read_parquet(rows), answers


def _same_rows(
    frame: pl.DataFrame, row_ids: list[str], dataset: DatasetView, layout: Layout
) -> list[int]:
    """Find the rows with the same id and the same values, since ids may start again each month."""
    rows = dataset.find(row_ids)
    theirs = conform(dataset.take(rows.clip(0).tolist()), layout)
    same = [ours == other for ours, other in zip(frame.rows(), theirs.rows(), strict=True)]
    return [int(row) if is_same else -1 for row, is_same in zip(rows, same, strict=True)]
