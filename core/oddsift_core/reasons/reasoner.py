"""The few columns that make a row stand out."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Self

import numpy as np
import polars as pl

from oddsift_core.features import FeatureMap
from oddsift_core.numeric.jit import Doubles, Floats, Indices, Matrix, kernel
from oddsift_core.numeric.sampling import sample_rows
from oddsift_core.reasons.relations import Relations
from oddsift_core.reasons.sentences import Finding, sentence_for
from oddsift_core.storable import storable

MOST_REASONS = 3
_WORTH_SAYING = 2.0
_EDGE = 2.5
_BY_RANK, _IN_SIGMAS, _BY_RARITY = range(3)
_SCALES = dict.fromkeys(("in_group", "in_time"), _IN_SIGMAS)
_SCALES |= dict.fromkeys(("rare", "small", "pair", "hour", "weekday"), _BY_RARITY)


@storable
class Reasoner:
    """Puts every kind of oddness on one scale: about so many standard deviations."""

    positions: Indices  # The features that can be a reason. The relations' misses follow them.
    scales: Indices
    knots: Matrix  # Each one's least value, quantiles at 0, ±1.5 and ±2.5 sigmas, and greatest.
    means: Doubles
    spreads: Doubles
    relations: Relations

    @classmethod
    def fit(cls, feature_map: FeatureMap, features: Matrix, rng: np.random.Generator) -> Self:
        sample = sample_rows(features, 20_000, rng)
        sample = np.pad(sample, ((0, 0), (0, len(feature_map.features) - feature_map.varying)))
        positions = np.array(
            [
                n
                for n, each in enumerate(feature_map.features)
                # A spell needs the neighbouring readings, which the episode shows.
                if each.kind != "spell"
                and (n < feature_map.evidence or (n >= feature_map.varying and each.is_evidence))
            ],
            np.int32,
        )
        kinds = [feature_map.features[n].kind for n in positions]
        numbers = positions[np.isin(kinds, ["value"]) & (positions < feature_map.varying)]
        relations = Relations.fit(sample, numbers)
        values = _with_misses(sample, positions, relations)
        extra = len(relations.targets)
        return cls(
            positions=positions,
            scales=np.array(
                [_SCALES.get(k, _BY_RANK) for k in kinds] + [_BY_RANK] * extra, np.int32
            ),
            knots=_knots(values),
            means=feature_map.means[positions],
            spreads=feature_map.spreads[positions],
            relations=relations,
        )

    def reasons(
        self,
        feature_map: FeatureMap,
        frame: pl.DataFrame,
        rows: list[dict[str, Any]],
        features: Matrix,
    ) -> list[list[dict[str, Any]]]:
        """`rows` holds the frame's rows, and `features` all three runs of their features."""
        values = _with_misses(features, self.positions, self.relations)
        strengths = _strengths(values, self.scales, self.knots, self.means, self.spreads)
        best = np.argsort(-strengths, axis=1, kind="stable")[:, : 4 * MOST_REASONS].tolist()
        return [
            self._explain(feature_map, _Row(frame, n, row, features[n], strengths[n]), best[n])
            for n, row in enumerate(rows)
        ]

    def _explain(
        self, feature_map: FeatureMap, row: "_Row", best: list[int]
    ) -> list[dict[str, Any]]:
        found: dict[str, dict[str, Any]] = {}
        for slot in best:
            strength = float(row.strengths[slot])
            if len(found) == MOST_REASONS or (found and strength < _WORTH_SAYING):
                break
            if (finding := self._finding(feature_map, row, slot)) and finding.column not in found:
                found[finding.column] = sentence_for(finding, feature_map) | {
                    "strength": round(strength, 2)
                }
        return list(found.values())

    def _finding(self, feature_map: FeatureMap, row: "_Row", slot: int) -> Finding | None:
        if slot < len(self.positions):
            return Finding(
                feature_map.features[self.positions[slot]], row.values, row.frame, row.number
            )
        relation = slot - len(self.positions)
        target, partners = self.relations.targets[relation], self.relations.partners[relation]
        own, *theirs = row.strengths[self.positions.searchsorted([target, *partners])]
        others = list(dict.fromkeys(feature_map.features[n].column for n in partners))
        feature = feature_map.features[target]
        # Where one side is extreme or missing, that is the reason, and the relation only echoes it.
        if max(own, *theirs) > 3.2 or any(
            row.values[name] is None for name in (feature.column, *others)
        ):
            return None
        expected = self.relations.expected(row.features[None])[0, relation]
        return Finding(
            feature,
            row.values,
            row.frame,
            row.number,
            others,
            feature_map.value_at(target, expected),
        )


@dataclass(frozen=True)
class _Row:
    frame: pl.DataFrame
    number: int
    values: dict[str, Any]
    features: Floats
    strengths: Floats


def _knots(values: Matrix) -> Matrix:
    middle, sides = np.median(values, axis=0), []
    for side in (-1, 1):
        shares = [*(NormalDist().cdf(side * sigmas) for sigmas in (0.75, 1.5, _EDGE)), side > 0]
        near, inner, outer, last = np.abs(np.quantile(values, shares, axis=0) - middle)
        # A cluster of anomalies must not pass for the tail, so the bulk's own growth bounds it.
        growth = ((inner - near) / near.clip(1e-9)).clip(1, 4)
        outer = np.where(
            inner > near, np.minimum(outer, inner + 2 * growth * (inner - near)), outer
        )
        sides.append(middle + side * np.array([inner, outer, last]))
    return np.ascontiguousarray(np.vstack([sides[0][::-1], middle, sides[1]]).T, np.float32)


def _with_misses(features: Matrix, positions: Indices, relations: Relations) -> Matrix:
    own = features.take(positions, axis=1)
    if not len(relations.targets):
        return own
    return np.ascontiguousarray(
        np.hstack([own, features[:, relations.targets] - relations.expected(features)])
    )


@kernel
def _strengths(
    values: Matrix, scales: Indices, knots: Matrix, means: Doubles, spreads: Doubles
) -> Matrix:
    strengths = np.zeros_like(values)
    for row in range(len(values)):
        for slot in range(len(scales)):
            value, sigmas = values[row, slot], 0.0
            if scales[slot] == _BY_RARITY:
                surprise = value * spreads[slot] + means[slot]
                sigmas = np.sqrt(4 + 2 * surprise) if surprise > 1e-3 else 0
            elif scales[slot] == _IN_SIGMAS:
                sigmas = abs(value * spreads[slot] + means[slot])
            else:  # By its own side's quantiles, so that a skewed column's usual tail is usual.
                side = 1 if value > knots[slot, 3] else -1
                distance = abs(value - knots[slot, 3])
                inner, outer, last = np.abs(knots[slot, 3 + side :: side] - knots[slot, 3])
                if distance <= inner:
                    sigmas = 1.5 * distance / inner if inner else 0
                elif distance <= outer:
                    sigmas = 1.5 + (distance - inner) / (outer - inner)
                else:
                    sigmas = _EDGE + (distance - outer) / (
                        outer - inner or outer / 2 or last / 2 or 0.1
                    )
            strengths[row, slot] = min(sigmas, 6) + np.log1p(max(sigmas - 6, 0))
    return strengths
