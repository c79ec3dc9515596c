"""A series whose ups and downs grow with its level, as sales and traffic do."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.numeric.robust import medians
from oddsift_core.series.readings import Readings
from oddsift_core.storable import storable

_STRETCHES, _LEAST_READINGS = 12, 8  # Per group, and per stretch.
_LEAST_CHANGE = 0.1  # Of the level's logarithm, in most stretches. An incident is in few.
_GRADUAL = 0.55  # Of that change, from one stretch to the next. A cycle's swings are larger.
_LEAST_POWER, _POWERS = 0.25, (0.0, 0.5, 0.75, 1.0)
_BELOW_THE_LEAST = 1_000


@storable
class Scale:
    """This one leaves values as they are."""

    def evened(self, values: Doubles, groups: Indices) -> Doubles:
        return values

    def as_written(self, evened: Doubles, groups: Indices) -> Doubles:
        return evened

    def widths(self, expected: Doubles, groups: Indices) -> Doubles | float:
        """Return what one unit of noise comes to, where so much is expected."""
        return 1.0


@storable
class Logarithm(Scale):
    """On it, compound growth is a line, and a pattern is as high at every level."""

    floors: Doubles  # Per group. Below it the logarithm gives way to a line, so 0 has a place.
    middles: Doubles
    power: float = 1.0  # Of the level, that the noise grows with: 0.5 for counts, 1 for amounts.

    @classmethod
    def of(cls, readings: Readings) -> Self | None:
        stretches = _Stretches.of(readings)
        steps = np.abs(np.diff(readings.values, prepend=np.nan))
        if (stretches.levels < 0).any() or stretches.power_of(steps) < _LEAST_POWER:
            return None
        levels = stretches.levels
        least = np.where(levels > 0, levels, np.inf).min(axis=1)
        floors = np.where((levels == 0).any(axis=1), least, least / _BELOW_THE_LEAST)
        floors = np.nan_to_num(floors, posinf=1).clip(
            1 if (readings.values % 1 == 0).all() else 1e-150
        )
        return cls(floors, np.fmax(_row_medians(levels), floors))

    def with_noise(self, readings: Readings, misses: Doubles) -> Self:
        power = _Stretches.of(readings).power_of(np.abs(misses))
        return replace(self, power=min(_POWERS, key=lambda each: abs(each - power)))

    def evened(self, values: Doubles, groups: Indices) -> Doubles:
        return np.asarray(np.arcsinh(values.clip(-1e150, 1e150) / self.floors[groups]))

    def as_written(self, evened: Doubles, groups: Indices) -> Doubles:
        return np.asarray(np.sinh(evened.clip(-350, 350)) * self.floors[groups])

    def widths(self, expected: Doubles, groups: Indices) -> Doubles:
        middles = self.middles[groups]
        return np.asarray(middles * (expected.clip(self.floors[groups]) / middles) ** self.power)


@dataclass(frozen=True)
class _Stretches:
    """Each group's readings, cut into equal runs."""

    keys: Indices
    levels: Doubles  # Shape (groups, stretches), with NaN where a group has fewer.
    scatters: Doubles  # Per group, how far a reading is from its level, as a share of that.

    @classmethod
    def of(cls, readings: Readings) -> Self:
        groups, count = readings.groups, readings.pace.group_count
        sizes = np.bincount(groups, None, count)
        ages = np.arange(len(groups)) - (np.cumsum(sizes) - sizes)[groups]
        lengths = np.maximum(-(-sizes // _STRETCHES), _LEAST_READINGS)
        keys = (groups * _STRETCHES + ages // lengths[groups]).astype(np.int32)
        levels = medians(keys, readings.values, count * _STRETCHES)
        with np.errstate(all="ignore"):
            scatters = medians(groups, np.abs(readings.values / levels[keys] - 1), count)
        return cls(keys, levels.reshape(count, -1), scatters)

    def power_of(self, sizes: Doubles) -> float:
        """Return the power of the level that these grow with, in the groups whose level changes
        gradually. It is 0 if there are none."""
        typical = medians(self.keys, sizes, self.levels.size).reshape(self.levels.shape)
        is_usable = (self.levels > 0) & (typical > 0)
        logs = (np.log(np.where(is_usable, each, np.nan)) for each in (self.levels, typical))
        levels, noises = (each - _row_medians(each)[:, None] for each in logs)
        changes, moves = (_row_medians(np.abs(each)) for each in (levels, np.diff(levels)))
        grows = (changes >= np.fmax(self.scatters, _LEAST_CHANGE)) & (moves < _GRADUAL * changes)
        is_telling = grows[:, None] & (np.abs(levels) >= changes[:, None] / 2)
        return float(np.median(noises[is_telling] / levels[is_telling])) if grows.any() else 0.0


def _row_medians(matrix: Doubles) -> Doubles:
    rows = np.arange(len(matrix), dtype=np.int32).repeat(matrix.shape[1])
    return medians(rows, matrix.ravel(), len(matrix))
