"""Limits for a column, or for each of its groups."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from oddsift_core.numeric.jit import Doubles
from oddsift_core.thresholds.choice import fit_tails
from oddsift_core.thresholds.families import Tails
from oddsift_core.thresholds.in_time import Expectation
from oddsift_core.thresholds.shapes import cap_of, whole_of

Side = Literal["upper", "lower", "both"]
_NEGLIGIBLE = 1e-9  # Beside the upper limit. A lower one so small is 0.
_ENOUGH_ALONE = 100
_LEAST_IN_GROUP = 3
_LEAST_POOLED = 30


@dataclass(frozen=True)
class Judgement:
    fit: Tails
    limits: dict[str, Any]
    tails: Doubles  # Each outlier's tail probability, and 1 for every other value.
    own_limits: Doubles | None = None  # Shape (values, 2), where each has its own.


@dataclass(frozen=True)
class Judge:
    tail: float  # The least that a normal value's tail may be.
    side: Side
    distribution: str

    def column(self, values: Doubles) -> Judgement:
        return self._judge(values, fit_tails(values, self.distribution))

    def groups(self, groups: list[Doubles], overall: Tails) -> list[Judgement]:
        """A small group cannot show its own shape, so it borrows the one that all groups share
        about their own middles. One too small even for that is held to the whole column."""
        usable = [values for values in groups if len(values) >= _LEAST_IN_GROUP]
        borrows = self.distribution == "auto" and sum(map(len, usable)) >= _LEAST_POOLED
        power = _spread_power(usable) if borrows else 0
        if borrows and min(map(len, usable)) < _ENOUGH_ALONE:
            shared = fit_tails(np.concatenate([_against_the_rest(each, power) for each in usable]))

        def judge(values: Doubles) -> Judgement:
            if len(values) < _LEAST_IN_GROUP:
                return self._judge(values, overall)
            if borrows and len(values) < _ENOUGH_ALONE:
                return self._judge(values, shared, *_shift_and_scale(np.median(values), power))
            return self.column(values)

        return list(map(judge, groups))

    def in_time(self, values: Doubles, expected: Expectation) -> Judgement:
        """Hold each value to its own time. The limits are the widest that any time has."""
        middles, spreads = expected.middles, expected.spreads
        sigmas = (values / spreads - middles / spreads).clip(-1e150, 1e150)
        judged = self.column(sigmas)
        # A reading that set its own slot's level misses by 0, and such a peak passes for a t.
        if judged.fit.name == "student_t":
            judged = self._judge(sigmas, fit_tails(sigmas, "empirical"))
        floor, cap = 0.0 if (values >= 0).all() else -np.inf, cap_of(values)
        lows, highs = (
            (middles + spreads * e).clip(floor, cap) for e in judged.fit.limits(self.tail)
        )
        tails = np.where((values > cap) & (self.side != "lower"), 0, judged.tails)
        limits = self.sides(float(lows.min()), float(highs.max())) | {
            "distribution": judged.fit.name
        }
        return Judgement(judged.fit, limits, tails, np.column_stack([lows, highs]))

    def sides(self, lower: float, upper: float) -> dict[str, Any]:
        return {
            "lower": None if self.side == "upper" else lower,
            "upper": None if self.side == "lower" else upper,
        }

    def _judge(self, values: Doubles, fit: Tails, shift: float = 0, scale: float = 1) -> Judgement:
        with np.errstate(all="ignore"):
            lower, upper = (
                (shift + scale * np.array(fit.limits(self.tail))).clip(-1e308, 1e308).tolist()
            )
            if (values >= 0).all():
                lower = max(lower, 0.0)
            if upper > (cap := whole_of(values)) >= values.max() and np.median(values) > 0.9 * cap:
                upper = cap
            lower = (
                lower
                if abs(lower) > _NEGLIGIBLE * abs(upper) or (values < lower).any()
                else min(lower, 0.0)
            )
            if (values % 1 == 0).all() and max(-lower, upper) < 2**53:
                lower, upper = math.ceil(lower), math.floor(upper)
            tails, scaled = np.ones(len(values)), (values - shift) / scale
            if self.side != "lower" and (high := values > upper).any():
                tails[high] = fit.above(scaled[high])
            if self.side != "upper" and (low := values < lower).any():
                tails[low] = fit.below(scaled[low])
        limits = self.sides(lower, upper) | {"distribution": fit.name}
        return Judgement(fit, limits, np.nan_to_num(tails))


def _shift_and_scale(middles: Any, power: float) -> tuple[Any, Any]:
    """With a power of 1 a value becomes a ratio, which keeps positive amounts positive."""
    return middles * (power != 1), np.abs(middles) ** power


def _against_the_rest(values: Doubles, power: float) -> Doubles:
    """Standardise each value by the median of the others, as a new value would be."""
    ordered, count = np.sort(values).clip(-1e150, 1e150), len(values)
    places = np.arange(count)
    low, high = (count - 2) // 2, (count - 1) // 2
    middles = (ordered[low + (places <= low)] + ordered[high + (places <= high)]) / 2
    shifts, scales = _shift_and_scale(middles, power)
    return np.asarray((ordered - shifts) / scales)


def _spread_power(groups: list[Doubles]) -> float:
    """Find how spread grows with level: not at all, as for counts, or as for amounts."""
    middles = np.array([np.median(each) for each in groups])
    spreads = np.array([np.median(np.abs(each - np.median(each))) for each in groups])
    lowest = min(np.sort(each)[(len(each) - 2) // 2] for each in groups)
    if lowest <= 0 or not (varies := spreads > 0).any():
        return 0
    logs, levels = np.log(spreads[varies]), np.log(middles[varies])
    return min((0, 0.5, 1), key=lambda power: float(np.std(logs - power * levels)))
