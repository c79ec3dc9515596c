"""`one_in`: about one ordinary row in so many is as odd. Labels never change this scale.

A strategy's score is made of ranks, so it cannot tell how far beyond the ordinary a row lies. Here
each of a few plain measures has its own tail, and a row is as rare as the rarest of them says.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from oddsift_core.features import FeatureMap
from oddsift_core.numeric.jit import Doubles, Flags, Floats, Indices, Matrix, kernel
from oddsift_core.numeric.neighbours import Neighbours
from oddsift_core.numeric.robust import median
from oddsift_core.numeric.sampling import sample_rows
from oddsift_core.numeric.tail import Tail, ordinary_limit
from oddsift_core.storable import storable
from oddsift_core.strategies.adaptive.views import Views

HIGHEST_ONE_IN = 1e15
_SAMPLE_ROWS = 50_000
_SHAPING_ROWS = 5_000
_LANDMARKS = 256
_NEAR, _FAR = 0.6, 0.94  # Quantiles of the distances on one side of the median.
_LEAST_SIDE = 0.004  # As a share of the rows. Fewer are exceptions, and set no scale.
_LEAST_NEAR, _UNSEEN_NEAR = 0.02, 0.3  # In standard deviations.
_LEAST_VARIED = 0.04  # As a share of the rows.
_LEAST_FACTOR = 1.5
_RARE_AT = 3.0  # The surprise at which a category begins to count as rare: one row in twenty.


@storable
class Measures:
    """How far out a row's furthest number is, and how far the row is from ordinary ones."""

    numbers: Indices  # Among the features.
    medians: Floats
    nears: Matrix  # Shape (below or above, numbers).
    log_factors: Matrix
    varied: Indices  # Among the numbers. Distances are measured on these.
    views: Views
    neighbours: Neighbours

    @classmethod
    def fit(cls, sample: Matrix, numbers: Indices, rng: np.random.Generator) -> Self:
        values = sample.take(numbers, axis=1)
        medians = median(values.T)
        sides = [[_side(sign * own) for own in (values - medians).T] for sign in (-1, 1)]
        nears, log_factors = np.array(sides, np.float32).transpose(2, 0, 1).copy()
        # Anomalies must not vouch for their like.
        inner = values[_are_ordinary(_outwards(values, medians, nears, log_factors))]
        # The few rows with a flag would have too few landmarks, and all look far out.
        shares = (inner != medians).mean(axis=0)
        varied = np.flatnonzero(shares >= min(_LEAST_VARIED, shares.max())).astype(np.int32)
        inner = inner.take(varied, axis=1)
        views = Views.fit(inner, len(varied), numbers[:1] * 0, rng)
        neighbours = Neighbours.fit(views(inner).white, _LANDMARKS, rng)
        return cls(numbers, medians, nears, log_factors, varied, views, neighbours)

    def __call__(self, features: Matrix) -> list[Doubles]:
        white = self.views(features.take(self.numbers[self.varied], axis=1)).white
        distances = self.neighbours(white)[:, 0].astype(np.float64)
        usual = float(self.neighbours.own_distances.mean()) + 1e-6
        return [self.outwards(features).max(axis=0), np.log(distances + usual)]

    def outwards(self, features: Matrix) -> Doubles:
        values = features.take(self.numbers, axis=1)
        return _outwards(values, self.medians, self.nears, self.log_factors)


@storable
class Rarity:
    measures: Measures | None
    tails: list[Tail]
    rare: Indices  # The features that are surprises already,
    rare_means: Doubles
    rare_spreads: Doubles
    overall: Tail | None = None  # Of the greatest surprise, which is high more often than each.

    @classmethod
    def fit(cls, feature_map: FeatureMap, features: Matrix, given: Floats | None) -> Self:
        """`given` is a measure to use alone: a series' oddness, or a chosen detector's score."""
        rng = np.random.default_rng(0)
        rows = sample_rows(np.arange(len(features)), _SAMPLE_ROWS, rng)
        # A feature that has never varied is 0 in every fitted row.
        sample = np.pad(
            features[rows], ((0, 0), (0, len(feature_map.features) - features.shape[1]))
        )
        telling = feature_map.telling.tolist() if given is None else []
        is_rare = [feature_map.features[each].is_rarity for each in telling]
        rare, numbers = (np.array(telling, np.int32)[np.equal(is_rare, on)] for on in (True, False))
        measures = Measures.fit(sample[:_SHAPING_ROWS], numbers, rng) if len(numbers) else None
        fitted = cls(measures, [], rare, feature_map.means[rare], feature_map.spreads[rare])
        raw = fitted._raw(sample, given if given is None else given[rows])
        is_ordinary = _are_ordinary(measures.outwards(sample) if measures else raw or [rows * 0])
        raw = [values[is_ordinary] for values in raw]
        fitted = replace(fitted, tails=list(map(Tail.fit, raw)))
        return replace(fitted, overall=Tail.fit(fitted._greatest(sample[is_ordinary], raw)))

    def surprises(self, features: Matrix, given: Floats | None) -> Floats:
        """Return the logarithm of each row's `one_in`."""
        assert self.overall
        return (
            self.overall(self._greatest(features, self._raw(features, given)))
            .clip(max=1e30)
            .astype(np.float32)
        )

    def causes(self, feature_map: FeatureMap, features: Matrix) -> Indices:
        """Return the feature that is most to blame in each row."""
        blame = np.full(features.shape, -np.inf)
        if self.measures:
            outwards = self.measures.outwards(features).T
            blame[:, self.measures.numbers] = self.tails[0](outwards) + outwards / 1e3
        else:
            blame[:, feature_map.telling] = np.abs(features[:, feature_map.telling])
        blame[:, self.rare] = self._of_categories(features).T
        return np.asarray(blame.argmax(axis=1), np.int32)

    def _of_categories(self, features: Matrix) -> Doubles:
        return _rarities(features, self.rare, self.rare_means, self.rare_spreads)

    def _raw(self, features: Matrix, given: Floats | None) -> list[Doubles]:
        if given is not None:
            return [given.astype(np.float64)]
        return self.measures(features) if self.measures else []

    def _greatest(self, features: Matrix, raw: list[Doubles]) -> Doubles:
        each = [tail(values) for tail, values in zip(self.tails, raw, strict=True)]
        return np.asarray(np.max([self._of_categories(features).max(0, initial=0), *each], axis=0))


def one_in_of(surprises: Floats) -> Doubles:
    one_in: Doubles = np.exp(surprises.astype(np.float64).clip(0, 100)).clip(max=HIGHEST_ONE_IN)
    return one_in.round(1)


def _side(offsets: Floats) -> tuple[float, float]:
    """Return a usual distance above 0, and the logarithm of the factor to a far one."""
    distances = offsets[offsets > 0]
    is_enough = len(distances) > _LEAST_SIDE * len(offsets) + 2
    near, far = np.quantile(distances, [_NEAR, _FAR]) if is_enough else (_UNSEEN_NEAR, 0)
    near = max(near, _LEAST_NEAR)
    return near, np.log(max(far / near, _LEAST_FACTOR))


def _are_ordinary(measures: Iterable[Any]) -> Flags:
    is_ordinary = np.all([each <= ordinary_limit(each) for each in measures], axis=0)
    return np.asarray(is_ordinary | (is_ordinary.mean() < 0.5))


def _outwards(values: Matrix, medians: Floats, nears: Matrix, log_factors: Matrix) -> Doubles:
    """Count in each side's own factor, so that a skewed column does not mask the others. Return
    shape (numbers, rows)."""
    times, factors = _in_nears(values, medians, nears, log_factors)
    return np.asarray(np.log(times) / factors, np.float64)


@kernel
def _in_nears(
    values: Matrix, medians: Floats, nears: Matrix, log_factors: Matrix
) -> tuple[Matrix, Matrix]:
    times, factors = np.empty((2, len(medians), len(values)), np.float32)
    for number in range(len(medians)):
        for row in range(len(values)):
            offset = values[row, number] - medians[number]
            side = np.uint8(offset > 0)
            times[number, row] = max(abs(offset), np.float32(1e-6)) / nears[side, number]
            factors[number, row] = log_factors[side, number]
    return times, factors


@kernel
def _rarities(features: Matrix, rare: Indices, means: Doubles, spreads: Doubles) -> Doubles:
    """Return shape (rare features, rows)."""
    rarities = np.empty((len(rare), len(features)))
    for row in range(len(features)):
        for own in range(len(rare)):
            surprise = features[row, rare[own]] * spreads[own] + means[own]
            rarities[own, row] = surprise + _RARE_AT if surprise > 1e-3 else 0
    return rarities
