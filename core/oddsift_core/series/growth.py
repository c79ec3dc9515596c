"""A series whose ups and downs grow with its level, as sales and traffic do."""

from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Doubles
from oddsift_core.numeric.robust import medians
from oddsift_core.series.readings import Readings
from oddsift_core.storable import storable

_STRETCHES, _LEAST_READINGS = 12, 8  # Per group, and per stretch.
_LEAST_CHANGE = 0.1  # Of the level's logarithm, in most stretches. An incident is in few.
_GRADUAL = 0.7  # Of that change, from one stretch to the next. A cycle's swings are larger.
_CLEAR_GAIN = 0.6


@storable
class Scale:
    """On it, the noise is as wide at every level."""

    power: float = 0.0  # Of the level, that the noise grows with: 0.5 for counts, 1 for amounts.
    floor: float = 1.0  # Below it a logarithm gives way to a line, so that 0 has a place.

    @classmethod
    def fit(cls, readings: Readings) -> Self:
        groups, values, count = readings.groups, readings.values, readings.pace.group_count
        sizes = np.bincount(groups, None, count)
        ages = np.arange(len(groups)) - (np.cumsum(sizes) - sizes)[groups]
        stretches = ages // np.maximum(-(-sizes // _STRETCHES), _LEAST_READINGS)[groups]
        keys = (groups * _STRETCHES + stretches).astype(np.int32)
        steps = np.where(ages > 0, np.abs(np.diff(values, prepend=0)), np.nan)
        levels, noises = (medians(keys, each, count * _STRETCHES) for each in (values, steps))
        if (levels <= 0).any() or not len(usable := np.flatnonzero(noises > 0)):
            return cls()
        owners, levels, noises = (
            (usable // _STRETCHES).astype(np.int32),
            levels[usable],
            noises[usable],
        )

        def unevenness(amounts: Doubles) -> float:
            logs = np.log(amounts)
            return float(np.median(np.abs(logs - medians(owners, logs, count)[owners])))

        left = {power: unevenness(noises / levels**power) for power in (0.5, 1.0)}
        power = min(left, key=left.__getitem__)
        change, moves = unevenness(levels), np.abs(np.diff(np.log(levels))[np.diff(owners) == 0])
        is_growth = change >= _LEAST_CHANGE and np.median(moves) < _GRADUAL * change
        if not (is_growth and left[power] < _CLEAR_GAIN * unevenness(noises)):
            return cls()
        return cls(power, float(levels.min()) / 20)

    def evened(self, values: Doubles) -> Doubles:
        if self.power == 1:
            return np.asarray(np.arcsinh(values.clip(-1e150, 1e150) / self.floor))
        return np.sign(values) * np.sqrt(np.abs(values)) if self.power else values

    def as_written(self, evened: Doubles) -> Doubles:
        if self.power == 1:
            return np.asarray(np.sinh(evened.clip(-350, 350)) * self.floor)
        return evened * np.abs(evened) if self.power else evened
