"""Fitting a model to a table, and describing rows with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from oddsift_core.detectors import AUTO, DETECTORS
from oddsift_core.detectors.base import Detector, Subject
from oddsift_core.detectors.isolation_forest import IsolationForest
from oddsift_core.detectors.time_series import with_hindsight
from oddsift_core.features import FeatureMap
from oddsift_core.features.columns import Columns
from oddsift_core.features.novelty import Novelty
from oddsift_core.features.source import Source
from oddsift_core.model.patterns import with_patterns, with_repeated_messages
from oddsift_core.model.rarity import Rarity
from oddsift_core.model.settings import ModelSettings
from oddsift_core.numeric.jit import Floats, Indices, Keys, Matrix
from oddsift_core.numeric.parallel import at_once, chunks, on_one_blas_thread, side_by_side
from oddsift_core.reasons.reasoner import Reasoner
from oddsift_core.regions.cells import Cells
from oddsift_core.series.course import Course
from oddsift_core.series.episodes import outside_long_episodes
from oddsift_core.series.past import Past
from oddsift_core.series.trail import Trail
from oddsift_core.storable import storable
from oddsift_core.strategies import STRATEGIES
from oddsift_core.strategies.base import Strategy, Training, Trust
from oddsift_core.strategies.scoring import Encoded, Scorer
from oddsift_core.tables import Table
from oddsift_core.tables.fingerprints import fingerprints

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Measured:
    """Rows as a model sees them, each on its own."""

    columns: Columns
    features: Matrix
    scores: Floats  # The detector's.
    encoded: Encoded
    novelty: Novelty
    surprises: Floats  # The logarithms of their `one_in`. Empty for the fitted rows.


@storable
class Batch:
    """What is kept of a file's rows.

    Rows with the same key are one case, which is served once. Rows of the same kind are the
    same problem, though their text may differ. A kind of 0 is no problem at all.
    """

    encoded: Encoded
    novelty: Novelty
    surprises: Floats
    keys: Keys
    kinds: Keys
    precedence: Floats  # The highest of a case leads it.
    cells: Indices
    following: Matrix  # The features that follow the past.
    course: Course | None  # If the rows are readings.
    trail: Trail | None  # If they are events with entities.

    @classmethod
    def concatenate(cls, batches: Sequence["Batch"]) -> "Batch":
        if len(batches) == 1:
            return batches[0]
        arrays = ("surprises", "keys", "kinds", "precedence", "cells", "following")
        courses = [batch.course for batch in batches if batch.course]
        trails = [batch.trail for batch in batches if batch.trail]
        return cls(
            Encoded.concatenate([batch.encoded for batch in batches]),
            Novelty.concatenate([batch.novelty for batch in batches]),
            course=Course.concatenate(courses) if courses else None,
            trail=Trail.concatenate(trails) if trails else None,
            **{
                name: np.concatenate([getattr(batch, name) for batch in batches]) for name in arrays
            },
        )


@storable
class Model:
    settings: ModelSettings
    feature_map: FeatureMap
    detector_name: str  # Never "auto".
    detector: Detector
    strategy: Strategy
    reasoner: Reasoner
    rarity: Rarity
    cells: Cells
    learned_rows: int
    empty_columns: list[str]  # Once one has values, a rebuild scores it.
    telling_columns: list[str]  # Not scored, but rows that differ in one are not the same case.

    @cached_property
    def first_scorer(self) -> Scorer:
        """The scorer before any label."""
        return self.strategy.scorer(self.strategy.start())

    @cached_property
    def needed_columns(self) -> set[str]:
        features = self.feature_map.features
        return {
            *(each.column for each in features),
            *self.feature_map.time_names,
            *filter(None, [self.settings.score_column]),
        }

    @cached_property
    def grouping_columns(self) -> set[str]:
        """The columns in which the rows of one case always agree."""
        feature_map = self.feature_map
        if feature_map.parties:
            return set()
        if feature_map.series:
            groups = feature_map.series.clock.vocabulary
            return {groups.column} if groups else set()
        texts = {each.column for each in feature_map.features if each.is_cue}  # See `patterns`.
        same = set(self.telling_columns) - (texts if feature_map.time_names else set())
        return {*feature_map.number_names, *feature_map.label_names, *same}

    def encode(self, frame: pl.DataFrame, past: Past | None = None) -> Measured:
        """Describe rows that the model was not fitted on."""
        feature_map = self.feature_map
        features = feature_map.measure(columns := feature_map.columns(frame, past))
        seen = np.ascontiguousarray(features[:, : feature_map.varying])
        scores = _detect(self.detector, frame, seen)
        encoded = _encode(self.strategy, seen, scores)
        return Measured(
            columns,
            features,
            scores,
            encoded,
            feature_map.novelty(features),
            self.surprises(frame, features),
        )

    def surprises(self, frame: pl.DataFrame, features: Matrix) -> Floats:
        """Return the logarithm of each row's `one_in`."""
        given = _own_measure(self.feature_map, self.detector, frame, features)
        return self.rarity.surprises(features, given)

    def batch(self, first_row: int, measured: Measured) -> Batch:
        """Sort rows into cases. `first_row` is their position in the whole dataset."""
        frame, parties = measured.columns.frame, self.feature_map.parties
        keys = alone = np.arange(first_row, first_row + frame.height, dtype=np.uint64)
        following = measured.features.take(self.feature_map.following, axis=1)
        if course := self.feature_map.course(frame, following, measured.scores):
            kinds = course.kinds()
        else:
            kinds = self.feature_map.fingerprints(frame, measured.features)
            if self.settings.group_duplicates:
                telling = frame.select(self.telling_columns)
                keys = fingerprints(telling.get_columns(), kinds)
                keys = with_repeated_messages(
                    keys, kinds, self.feature_map, telling, measured.columns, measured.features
                )
                keys = with_patterns(
                    keys,
                    alone,
                    self.feature_map,
                    self.reasoner,
                    measured.columns,
                    measured.features,
                )
        cells = self.cells.assign(measured.features)
        return Batch(
            measured.encoded,
            measured.novelty,
            measured.surprises,
            keys,
            kinds,
            self.feature_map.cues.summed(measured.features, self.feature_map.cues.weights),
            cells,
            following,
            course,
            parties.trail(measured.columns) if parties else None,
        )


@on_one_blas_thread
def fit_model(table: Table, settings: ModelSettings, progress: Progress) -> tuple[Model, Batch]:
    """Return the model and the table's rows. `progress` hears the share done, from 0 to 1."""
    settings.check(table.layout)
    detector_rng, strategy_rng = np.random.default_rng(settings.seed).spawn(2)
    frame, is_chosen = table.frame, settings.detector != AUTO
    scored = Table(frame, table.layout.showing(settings.ignore))
    feature_map, features = FeatureMap.fit(source := Source(scored, as_series=settings.as_series))
    progress(0.1)
    usual = "time-series" if feature_map.series else "isolation-forest"
    name = settings.detector if is_chosen else usual
    subject = Subject(frame, features, feature_map, settings.score_column)
    detector = DETECTORS[name].fit(subject, detector_rng)
    scores = _detect(detector, frame, features)
    given = _own_measure(feature_map, detector, frame, features)
    is_usual: slice | Indices = slice(None)
    if (series := feature_map.series) and given is not None:
        timeline = series.clock.timeline(source.columns)
        scores = with_hindsight(scores, timeline, series.pace.length)
        is_usual = outside_long_episodes(timeline, given)
    progress(0.3)
    # A series has few incidents, and the calm readings that resemble one are not incidents.
    trust: Trust = "firm" if feature_map.series else "first order" if is_chosen else "none"
    training = Training(
        features, scores, feature_map.evidence, feature_map.plain, trust, feature_map.cues
    )

    def rank() -> tuple[Strategy, Encoded]:
        strategy = STRATEGIES[settings.strategy].fit(training, settings.options, strategy_rng)
        return strategy, _encode(
            strategy, features, scores, lambda share: progress(0.4 + 0.55 * share)
        )

    (strategy, encoded), rarity, reasoner, cells = at_once(
        rank,
        lambda: Rarity.fit(
            feature_map, features[is_usual], None if given is None else given[is_usual]
        ),
        lambda: Reasoner.fit(feature_map, features, np.random.default_rng(0)),
        lambda: Cells.fit(features, scores, np.random.default_rng(0)),
    )
    model = Model(
        settings,
        feature_map,
        name,
        detector,
        strategy,
        reasoner,
        rarity,
        cells,
        frame.height,
        [name for name in frame.columns if not frame[name].count()],
        _telling(table, settings),
    )
    return model, model.batch(
        0, Measured(source.columns, features, scores, encoded, Novelty.none(), scores[:0])
    )


def without_stale_times(table: Table, stale_rows: int, settings: ModelSettings) -> Table:
    """The table's first rows may be all that is left of older ones. Far apart as they are, they
    would look like outages in a series, so there they lose their times."""
    later = Table(table.frame[stale_rows:], table.layout.showing(settings.ignore))
    if not (stale_rows and Source(later, as_series=settings.as_series).clock):
        return table
    times = pl.when(pl.int_range(pl.len()) >= stale_rows).then(pl.col(table.layout.names("time")))
    return Table(table.frame.with_columns(times), table.layout)


def _telling(table: Table, settings: ModelSettings) -> list[str]:
    """Copies of a row differ in their id, their time and their row number. Anything else that
    differs, free text above all, may be what matters."""

    def numbers_the_rows(name: str) -> bool:
        values = table.frame[name]
        is_unique = values.dtype.is_integer() and values.n_unique() == len(values)
        return is_unique and name != settings.score_column

    return [
        column.name
        for column in table.layout.columns
        if column.name not in settings.ignore  # It may hold known labels.
        and (
            (column.role == "shown" and not numbers_the_rows(column.name))
            or (column.role == "feature" and (column.is_prose or column.type.startswith("date")))
        )
    ]


def _own_measure(
    feature_map: FeatureMap, detector: Detector, frame: pl.DataFrame, features: Matrix
) -> Floats | None:
    """Return what `one_in` ranks rows by, unless that is left to `Rarity`."""
    if feature_map.series:
        return feature_map.oddness(features[:, feature_map.following])
    if isinstance(detector, IsolationForest):
        return None
    scores = _detect(detector, frame, np.ascontiguousarray(features[:, : feature_map.varying]))
    return np.asarray(scores / (1 - scores).clip(1e-7))  # Scores crowd together below 1.


def _detect(detector: Detector, frame: pl.DataFrame, features: Matrix) -> Floats:
    if len(pieces := chunks(len(features))) == 1:
        return detector.score(frame, features)
    return np.concatenate(
        list(side_by_side(lambda rows: detector.score(frame[rows], features[rows]), pieces))
    )


def _encode(
    strategy: Strategy, features: Matrix, scores: Floats, progress: Progress = lambda _: None
) -> Encoded:
    """Each piece goes straight to its place, since joining them would copy the whole model."""
    if len(pieces := chunks(len(features))) == 1:
        whole = strategy.encode(features, scores)
        progress(1)
        return whole
    whole = strategy.encode(features[:1], scores[:1]).blank(len(features))

    def fill(rows: slice) -> None:
        whole[rows] = strategy.encode(features[rows], scores[rows])

    for done, _ in enumerate(side_by_side(fill, pieces), 1):
        progress(done / len(pieces))
    return whole
