"""Fitting a model to a table, and describing rows with it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np
import polars as pl

from oddsift_core.detectors import DEFAULT_DETECTOR, DETECTORS, Detector
from oddsift_core.errors import InvalidInputError
from oddsift_core.features import FeatureMap
from oddsift_core.jit import Flags, Floats, Keys, Matrix
from oddsift_core.parallel import chunks, side_by_side
from oddsift_core.scoring import Encoded
from oddsift_core.storable import storable
from oddsift_core.strategies import DEFAULT_STRATEGY, STRATEGIES, complete_options
from oddsift_core.strategies.base import Strategy, Training
from oddsift_core.tables import Table

Progress = Callable[[float], None]


@storable
class ModelSettings:
    """Everything that a model depends on besides its table."""

    strategy: str
    detector: str
    seed: int
    group_duplicates: bool
    options: dict[str, int | float]

    @classmethod
    def of(
        cls,
        *,
        strategy: str = DEFAULT_STRATEGY,
        detector: str = DEFAULT_DETECTOR,
        seed: int = 0,
        group_duplicates: bool = True,
        **options: float,
    ) -> Self:
        """Check a user's choices and fill in the defaults."""
        _require_known("strategy", strategy, STRATEGIES)
        _require_known("detector", detector, DETECTORS)
        return cls(strategy, detector, seed, group_duplicates, complete_options(strategy, options))


def _require_known(kind: str, name: str, known: Mapping[str, object]) -> None:
    if name not in known:
        raise InvalidInputError(f"Unknown {kind} {name!r}. Choose from {', '.join(known)}.")


@storable
class Batch:
    """Rows as a model sees them.

    Rows with the same key are one case: it is served once, and one label covers it. The first
    of its rows that `may_lead` stands for it.
    """

    encoded: Encoded
    keys: Keys
    may_lead: Flags

    @classmethod
    def concatenate(cls, batches: Sequence["Batch"]) -> Self:
        return cls(
            Encoded.concatenate([batch.encoded for batch in batches]),
            np.concatenate([batch.keys for batch in batches]),
            np.concatenate([batch.may_lead for batch in batches]),
        )


@storable
class Model:
    settings: ModelSettings
    feature_map: FeatureMap
    detector: Detector
    strategy: Strategy

    def batch(
        self, frame: pl.DataFrame, features: Matrix, encoded: Encoded, first_row: int
    ) -> Batch:
        """Sort rows into cases. `first_row` is their position in the whole dataset."""
        if self.settings.group_duplicates:
            keys = self.feature_map.fingerprints(frame, features)
        else:
            keys = np.arange(first_row, first_row + frame.height, dtype=np.uint64)
        return Batch(encoded, keys, np.ones(frame.height, bool))


def fit_model(
    table: Table, settings: ModelSettings, progress: Progress = lambda _: None
) -> tuple[Model, Batch]:
    """Return the model and the table's rows. `progress` hears the share done, from 0 to 1."""
    detector_rng, strategy_rng = np.random.default_rng(settings.seed).spawn(2)
    feature_map, features = FeatureMap.fit(table)
    progress(0.1)
    detector = DETECTORS[settings.detector].fit(features, feature_map, detector_rng)
    scores = _detect(detector, table.frame, features)
    progress(0.3)
    training = Training(features, scores, feature_map.evidence, feature_map.plain)
    strategy = STRATEGIES[settings.strategy].fit(training, settings.options, strategy_rng)
    encoded = _encode(strategy, features, scores, lambda share: progress(0.4 + 0.6 * share))
    model = Model(settings, feature_map, detector, strategy)
    return model, model.batch(table.frame, features, encoded, first_row=0)


def _detect(detector: Detector, frame: pl.DataFrame, features: Matrix) -> Floats:
    def score(rows: slice) -> Floats:
        return detector.score(frame[rows], features[rows])

    return np.concatenate(list(side_by_side(score, chunks(len(features)))))


def _encode(
    strategy: Strategy, features: Matrix, scores: Floats, progress: Progress = lambda _: None
) -> Encoded:
    pieces = chunks(len(features))
    parts = []
    for part in side_by_side(lambda rows: strategy.encode(features[rows], scores[rows]), pieces):
        parts.append(part)
        progress(len(parts) / len(pieces))
    return Encoded.concatenate(parts)
