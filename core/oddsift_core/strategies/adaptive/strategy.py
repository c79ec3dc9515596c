"""Joins the views, partitions, signals and learner into a strategy."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from oddsift_core.numeric.jit import Floats, Indices, Int8s, Matrix
from oddsift_core.numeric.neighbours import landmark_count
from oddsift_core.numeric.sampling import sample_rows
from oddsift_core.storable import storable
from oddsift_core.strategies.adaptive import learner, prior, probes
from oddsift_core.strategies.adaptive.partitions import Partitions
from oddsift_core.strategies.adaptive.signals import CENTRE, Signals
from oddsift_core.strategies.adaptive.views import UNIT, Views
from oddsift_core.strategies.base import Cues, Option, Strategy, Training, Weights
from oddsift_core.strategies.scoring import Encoded, Scorer

_SAMPLE_ROWS = 20_000
_FEW_LANDMARKS = 32  # Beside a detector that is firmly trusted, neighbours hardly count.


@storable
class Adaptive(Strategy):
    OPTIONS: ClassVar[Mapping[str, Option]] = {
        "context": Option(
            1.0, 0.0, 100.0, "How much to prefer rows like the last; 0 for not at all."
        ),
    }
    GIVES_PROBITS: ClassVar[bool] = True

    views: Views
    signals: Signals
    cues: Cues
    partitions: Partitions
    means: Floats  # The prior: the regions' weights, the signals', and a constant.
    variances: Floats
    context: float
    probe_rows: Indices  # Empty where the detector is trusted.

    @classmethod
    def fit(cls, data: Training, options: Mapping[str, float], rng: np.random.Generator) -> Self:
        rows = np.sort(sample_rows(np.arange(len(data.scores)), _SAMPLE_ROWS, rng))
        views = Views.fit(data.features[rows], data.evidence, data.plain, rng)
        seen = views(data.features[rows])
        trees = Partitions.grow(seen.calm, data.evidence, rng)
        leaves = trees.assign(seen.calm)
        signals, values = Signals.fit(
            seen,
            data.scores[rows],
            trees,
            leaves,
            evidence=data.evidence,
            landmarks=_FEW_LANDMARKS if data.trust == "firm" else landmark_count(len(data.scores)),
            rng=rng,
        )
        beliefs = prior.signal_beliefs(data.trust)
        oddness = values[:, :-1] @ (beliefs[:-1] / beliefs[:-1].sum())
        partitions = Partitions.fit(seen, trees, oddness, rng)
        some = sample_rows(np.arange(len(rows)), prior.SIZING_ROWS, rng)
        oddest = np.argsort(-oddness, kind="stable")[: prior.TOP_ROWS]
        usual, top = (partitions.assign(seen[each], leaves[each]) for each in (some, oddest))
        means, variances = prior.weights(partitions, usual, top, len(rows), data.trust, data.cues)
        sampled = sample_rows(np.arange(len(rows)), probes.SAMPLE_ROWS, rng)
        probe_rows = rows[:0]
        if data.trust == "none":
            probe_rows = rows[sampled[probes.probes_among(seen.white[sampled])]]
        return cls(
            views,
            signals,
            data.cues,
            partitions,
            means,
            variances,
            options["context"] * (prior.FIRM_CONTEXT if data.trust == "firm" else 1),
            probe_rows.astype(np.int32),
        )

    def encode(self, features: Matrix, scores: Floats) -> Encoded:
        seen = self.views(features)
        leaves = self.partitions.evidence_trees.assign(seen.calm)
        regions, signals = self.partitions.assign(seen, leaves), self.signals(seen, scores, leaves)
        if len(self.cues.positions):
            signals = np.hstack([signals, CENTRE + prior.cue_signals(self.cues, features)])
        return Encoded(regions, signals, self.views.directions(features))

    def start(self) -> Weights:
        offsets = self.partitions.level_offsets
        belief = learner.start(
            self.means, self.variances, len(offsets) - 1, len(self.means) - offsets[-1]
        )
        return belief | {"misses_and_last": np.zeros(2, np.int64), "heading": np.empty(0, np.int16)}

    def learn(self, weights: Weights, rows: Encoded, answers: Int8s) -> Weights:
        misses = weights["misses_and_last"][0] + (answers < 0).sum()
        numbers = np.ones((len(rows), rows.signals.shape[1] + 1), np.float32)
        numbers[:, :-1] = rows.signals - CENTRE
        regions, offsets = (
            self.partitions.at_every_level(rows.regions),
            self.partitions.level_offsets,
        )
        return learner.learn(weights, offsets, regions, numbers, answers) | {
            "misses_and_last": np.array([misses, answers[-1]]),
            "heading": rows.directions[-1].astype(np.int16),
        }

    def scorer(self, weights: Weights) -> Scorer:
        means = learner.means(weights, self.partitions.level_offsets)
        signals = means[self.partitions.level_offsets[-1] : -1]
        return Scorer(
            offsets=self.partitions.offsets,
            region_weights=self.partitions.summed_down(means),
            signal_weights=signals,
            heading=weights["heading"],
            pull=self.context * prior.pull(*weights["misses_and_last"].tolist()) / UNIT**2,
            bias=float(means[-1] - CENTRE * signals.sum()),
        )

    def exploring(self, scorer: Scorer) -> Scorer:
        more = np.array([prior.EXPLORING.get(name, 0) for name in prior.SIGNALS], np.float32)
        more = np.pad(more, (0, len(scorer.signal_weights) - len(more)))
        bias = scorer.bias - CENTRE * float(more.sum())
        return replace(scorer, signal_weights=scorer.signal_weights + more, bias=bias)

    def probes(self) -> Indices:
        return self.probe_rows
