"""Joins the views, partitions, signals and learner into a strategy."""

from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np

from oddsift_core.jit import Floats, Indices, Int8s, Matrix, offsets_of
from oddsift_core.neighbours import landmark_count
from oddsift_core.sampling import sample_rows
from oddsift_core.scoring import Encoded, Scorer
from oddsift_core.storable import storable
from oddsift_core.strategies.adaptive import learner
from oddsift_core.strategies.adaptive.partitions import Partitions
from oddsift_core.strategies.adaptive.signals import PRIOR, Signals
from oddsift_core.strategies.adaptive.views import UNIT, Views
from oddsift_core.strategies.base import Option, Training, Weights

_SAMPLE_ROWS = 20_000
_TOP_ROWS = 100  # The prior is scaled for the rows that a review starts among.

# The prior, in units of a label's noise.
TOP_SCORE = -0.5
SIGNAL_GAIN = 1.3
SIGNAL_VARIANCE = 0.22
SIGNAL_CENTRE = 2.0
REGION_VARIANCE = 64.0  # Of the sum over a top row's regions.
SMALLEST_SHARE = 1 / 50  # A smaller region may differ more from the rest, down to this size.
SIZE_POWER = 0.8
PLAIN_VARIANCE = 2.0
WHITE_VARIANCE = 5.0
HIT_GAIN = 1.3
MISS_GAIN = 1.0
FIRST_MISS_GAIN = 1.0

# How strongly the last labelled row attracts the next.
PULL_BEFORE_A_HIT = 1.5
PULL_AFTER_A_HIT = 5.0
PULL_AFTER_A_MISS = 2.0
PULL_WHEN_DRY = 3.5
DRY_AFTER = 25


@storable
class Adaptive:
    OPTIONS: ClassVar[Mapping[str, Option]] = {
        "context": Option(
            1.0, 0.0, 100.0, "How much to prefer rows like the last; 0 for not at all."
        ),
    }

    views: Views
    signals: Signals
    partitions: Partitions
    offsets: Indices
    centres: Floats  # Of the signals. About these, a label tilts a weight and shifts no score.
    means: Floats
    variances: Floats
    context: float

    @classmethod
    def fit(cls, data: Training, options: Mapping[str, float], rng: np.random.Generator) -> Self:
        rows = np.sort(sample_rows(np.arange(len(data.scores)), _SAMPLE_ROWS, rng))
        views = Views.fit(data.features[rows], data.evidence, data.plain, rng)
        seen = views(data.features[rows])
        deep = Partitions.grow_deep(seen.calm[:, : data.evidence], rng)
        leaves = deep.assign(seen.calm)
        signals, values = Signals.fit(
            seen,
            data.scores[rows],
            deep,
            leaves,
            evidence=data.evidence,
            landmarks=landmark_count(len(data.scores)),
            rng=rng,
        )
        beliefs = np.array(list(PRIOR.values())) / np.abs(list(PRIOR.values())).sum()
        if data.is_trusted:
            beliefs = np.eye(len(PRIOR))[0]
        oddness = values @ beliefs.astype(np.float32)
        top = np.argsort(-oddness, kind="stable")[:_TOP_ROWS]

        partitions = Partitions.fit(seen, deep, oddness, rng)
        offsets = offsets_of(partitions.sizes)
        regions = partitions.assign(seen, leaves) + offsets[:-1]
        shares = np.bincount(regions.ravel(), minlength=offsets[-1]) / len(rows)
        freedom = shares.clip(SMALLEST_SHARE) ** -SIZE_POWER
        variances = [
            freedom * REGION_VARIANCE / freedom[regions[top]].sum(axis=1).mean(),
            np.full(len(PRIOR), SIGNAL_VARIANCE),
            np.full(views.plain_dimensions, PLAIN_VARIANCE),
            np.full(seen.white.shape[1], WHITE_VARIANCE),
            [0],  # The constant term is not learned: that would spread each miss over all rows.
        ]
        means = np.zeros(sum(map(len, variances)), np.float32)
        means[offsets[-1] :][: len(PRIOR)], means[-1] = SIGNAL_GAIN * beliefs, TOP_SCORE
        return cls(
            views=views,
            signals=signals,
            partitions=partitions,
            offsets=offsets,
            centres=np.full(len(PRIOR), SIGNAL_CENTRE, np.float32),
            means=means,
            variances=np.concatenate(variances).astype(np.float32),
            context=options["context"],
        )

    def encode(self, features: Matrix, scores: Floats) -> Encoded:
        seen = self.views(features)
        leaves = self.partitions.deep.assign(seen.calm)
        return Encoded(
            self.partitions.assign(seen, leaves),
            self.signals(seen, scores, leaves),
            self.views.directions(seen),
        )

    def start(self) -> Weights:
        dense = len(self.means) - self.offsets[-1]
        belief = learner.start(self.means, self.variances, len(self.offsets) - 1, dense)
        return belief | {"hits_and_misses": np.zeros(2, np.int64)}

    def learn(self, weights: Weights, rows: Encoded, answers: Int8s) -> Weights:
        hits, misses = weights["hits_and_misses"].tolist()  # Misses since the last hit.
        gains = []
        for answer in answers.tolist():
            hits, misses = (hits + 1, 0) if answer > 0 else (hits, misses + 1)
            gains.append(HIT_GAIN if answer > 0 else MISS_GAIN if hits else FIRST_MISS_GAIN)
        parts = [rows.signals - self.centres, rows.directions / UNIT, np.ones((len(rows), 1))]
        numbers = np.hstack(parts, dtype=np.float32)
        belief = learner.learn(
            weights, self.offsets, rows.regions, numbers, answers, np.array(gains)
        )
        return belief | {"hits_and_misses": np.array([hits, misses])}

    def scorer(self, weights: Weights) -> Scorer:
        means = learner.means(weights, self.offsets)
        regions, dense = means[: self.offsets[-1]], means[self.offsets[-1] :]
        signals, heading = dense[: len(PRIOR)], dense[len(PRIOR) : -1].copy()
        attraction = np.zeros(plain := self.views.plain_dimensions, np.float32)
        if len(weights["numbers"]):
            last = weights["numbers"][-1, len(PRIOR) :][:plain]
            attraction += self.context * _pull(*weights["hits_and_misses"].tolist()) * last
        heading[:plain] += attraction
        step = float(np.abs(heading).max()) / 2**14 or 1.0  # Whole numbers sum fast and exactly.
        return Scorer(
            offsets=self.offsets,
            region_weights=regions,
            signal_weights=signals,
            heading=np.rint(heading / step).astype(np.int16),
            pull=step / UNIT,
            attraction=attraction / np.float32(UNIT),
            bias=float(dense[-1] - (signals * self.centres).sum()),
        )


def _pull(hits: int, misses: int) -> float:
    """Roam until something is found, stay with a hit, and jump less as jumps stop paying."""
    if not hits:
        return PULL_BEFORE_A_HIT
    if not misses:
        return PULL_AFTER_A_HIT
    return PULL_AFTER_A_MISS + (PULL_WHEN_DRY - PULL_AFTER_A_MISS) * min(1, misses / DRY_AFTER)
