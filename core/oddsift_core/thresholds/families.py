"""Distributions, each with a quick fit to weighted values."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
import scipy  # It loads scipy.stats, which takes a second, only when that is used.
from scipy.special import zeta

from oddsift_core.numeric.jit import Doubles

Parameters = dict[str, float]


class Tails(Protocol):
    @property
    def name(self) -> str: ...

    def above(self, values: Doubles) -> Doubles:
        """P(X ≥ x)."""

    def below(self, values: Doubles) -> Doubles:
        """P(X ≤ x)."""

    def limits(self, tail: float) -> tuple[float, float]:
        """The lowest and highest values whose tails are at least `tail`."""


@dataclass(frozen=True)
class Family:
    name: str
    scipy_name: str
    support: Literal["counts", "positive", "real"]
    fit: Callable[[Doubles, Doubles], Parameters]

    @property
    def law(self) -> Any:
        from oddsift_core.thresholds.zipf import zipf

        return zipf if self.scipy_name == "zipf" else getattr(scipy.stats, self.scipy_name)


@dataclass(frozen=True)
class Fitted:
    family: Family
    parameters: Parameters
    rows: int

    @property
    def name(self) -> str:
        return self.family.name

    def log_density(self, values: Doubles) -> Doubles:
        law = self.family.law
        density = law.logpmf if self.family.support == "counts" else law.logpdf
        return np.asarray(density(values, **self.parameters))

    def above(self, values: Doubles) -> Doubles:
        is_count = self.family.support == "counts"
        return self._widened(self.family.law.sf(values - is_count, **self.parameters))

    def below(self, values: Doubles) -> Doubles:
        return self._widened(self.family.law.cdf(values, **self.parameters))

    def limits(self, tail: float) -> tuple[float, float]:
        if self._is_uncertain:
            tail = max(
                scipy.stats.norm.sf(scipy.stats.t.isf(tail, self.rows - 1) * self._inflation),
                1e-300,
            )
        law = self.family.law
        return float(law.ppf(tail, **self.parameters)), float(law.isf(tail, **self.parameters))

    @property
    def _is_uncertain(self) -> bool:
        """A spread that was estimated makes far values likelier than the fit says. For a normal
        distribution Student's t is the exact correction, and the others borrow it."""
        return self.name != "poisson"

    @property
    def _inflation(self) -> float:
        return math.sqrt(1 + 1 / self.rows)

    def _widened(self, tails: Doubles) -> Doubles:
        if not self._is_uncertain:
            return tails
        return np.asarray(
            scipy.stats.t.sf(scipy.stats.norm.isf(tails) / self._inflation, self.rows - 1)
        )


def _moments(values: Doubles, weights: Doubles) -> tuple[float, float]:
    total = weights.sum()
    mean = (weights * values).sum() / total
    variance = (weights * (values - mean) ** 2).sum() / max(total - 1, 1)
    return float(mean), max(float(variance), 1e-24 * mean**2, 1e-300)


def _poisson(values: Doubles, weights: Doubles) -> Parameters:
    return {"mu": max(_moments(values, weights)[0], 0.5 / len(values))}


def _negative_binomial(values: Doubles, weights: Doubles) -> Parameters:
    mean, variance = _poisson(values, weights)["mu"], _moments(values, weights)[1]
    size = mean**2 / max(variance - mean, 1e-6 * mean)
    return {"n": size, "p": size / (size + mean)}


def _normal(values: Doubles, weights: Doubles) -> Parameters:
    mean, variance = _moments(values, weights)
    return {"loc": mean, "scale": math.sqrt(variance)}


def _lognormal(values: Doubles, weights: Doubles) -> Parameters:
    mean, variance = _moments(np.log(values), weights)
    return {"s": math.sqrt(variance), "scale": math.exp(mean)}


def _gamma(values: Doubles, weights: Doubles) -> Parameters:
    """Thom's approximation to the maximum-likelihood shape."""
    mean = _moments(values, weights)[0]
    gap = max(math.log(mean) - _moments(np.log(values), weights)[0], 1e-6)
    shape = (1 + math.sqrt(1 + 4 * gap / 3)) / (4 * gap)
    return {"a": shape, "scale": mean / shape}


def _weibull(values: Doubles, weights: Doubles) -> Parameters:
    """From the moments of the logarithms, then a few steps towards the maximum likelihood."""
    centre, variance = _moments(np.log(values), weights)
    logs, shape = np.log(values) - centre, min(math.pi / math.sqrt(6 * variance), 1e6)
    for _ in range(4):
        powers = weights * np.exp((shape * logs).clip(max=50))
        shape = math.sqrt(shape * powers.sum() / max((powers * logs).sum(), 1e-6 * powers.sum()))
    powers = weights * np.exp((shape * logs).clip(max=50))
    return {"c": shape, "scale": math.exp(centre + math.log(powers.sum() / weights.sum()) / shape)}


def _student(freedom: float) -> Family:
    def fit(values: Doubles, weights: Doubles) -> Parameters:
        mean, variance = _moments(values, weights)
        for _ in range(5):
            trust = weights * (freedom + 1) / (freedom + (values - mean) ** 2 / variance)
            mean, variance = _moments(values, trust)
        return {"df": freedom, "loc": mean, "scale": math.sqrt(variance)}

    return Family("student_t", "t", "real", fit)


def _pareto(values: Doubles, weights: Doubles) -> Parameters:
    """A power law from the least value on."""
    least = float(values[weights >= min(0.5, weights.max())].min())
    shape = 1 / max(_moments((np.log(values) - np.log(least)).clip(0), weights)[0], 1e-6)
    return {"b": shape, "scale": least * math.exp(-1 / (shape * len(values)))}


def _lomax(shape: float) -> Family:
    """A power law that starts from 0."""

    def fit(values: Doubles, weights: Doubles) -> Parameters:
        scale = float(np.median(values)) / (2 ** (1 / shape) - 1)
        for _ in range(5):
            scale *= (shape + 1) * _moments(values / (values + scale), weights)[0]
        return {"c": shape, "scale": max(scale, 1e-300)}

    return Family("pareto", "lomax", "positive", fit)


def _zipf(values: Doubles, weights: Doubles) -> Parameters:
    """A power law of counts, from the least one on."""
    start = float(values[weights >= min(0.5, weights.max())].min()) - 1
    mean_log, powers = (
        _moments(np.log((values - start).clip(1)), weights)[0],
        np.linspace(1.5, 4, 126),
    )
    return {"a": float(powers[(powers * mean_log + np.log(zeta(powers))).argmin()]), "loc": start}


FAMILIES = [
    Family("poisson", "poisson", "counts", _poisson),
    Family("negative_binomial", "nbinom", "counts", _negative_binomial),
    Family("pareto", "zipf", "counts", _zipf),
    Family("normal", "norm", "real", _normal),
    Family("lognormal", "lognorm", "positive", _lognormal),
    Family("gamma", "gamma", "positive", _gamma),
    Family("weibull", "weibull_min", "positive", _weibull),
    Family("pareto", "pareto", "positive", _pareto),
    *map(_lomax, (1, 1.4, 2, 3, 5)),
    *map(_student, (12, 7, 4.5, 3)),
]


@dataclass(frozen=True)
class _Tail:
    """The largest 3% as a generalised Pareto tail, never thinner than an exponential one."""

    start: float
    scale: float
    shape: float
    SHARE = 0.03

    @classmethod
    def fit(cls, values: Doubles) -> "_Tail":
        far, start, near, inner = np.quantile(
            values, [cls.SHARE, *(1 - cls.SHARE * 3 ** np.arange(3))]
        )
        growth = (start - near) / (near - inner) if near > inner else 1  # Pickands' estimate.
        shape = float(np.clip(math.log(max(growth, 1), 3), 1e-3, 0.5))
        scale = (start - near) * shape / (1 - 3**-shape) * (1 + 8 / math.sqrt(len(values)))
        # Tied values would give the tail no length, and make the very next value an outlier.
        step = start - values[values < start].max(initial=far)
        return cls(float(start), float(max(scale, (start - far) / 20, step / 2)), shape)

    def beyond(self, values: Doubles) -> Doubles:
        with np.errstate(all="ignore"):
            tails = self.SHARE * (1 + self.shape * (values - self.start) / self.scale) ** (
                -1 / self.shape
            )
        return np.where(values > self.start, tails, 0.5)

    def limit(self, tail: float) -> float:
        return float(
            self.start + self.scale * (max(self.SHARE / tail, 1) ** self.shape - 1) / self.shape
        )


@dataclass(frozen=True)
class Empirical:
    """For a shape that no family fits: the data's own quantiles, carried on past their ends."""

    high: _Tail
    low: _Tail  # Of the negated values.
    name = "empirical"

    @classmethod
    def fit(cls, values: Doubles) -> "Empirical":
        return cls(_Tail.fit(values), _Tail.fit(-values))

    def above(self, values: Doubles) -> Doubles:
        return self.high.beyond(values)

    def below(self, values: Doubles) -> Doubles:
        return self.low.beyond(-values)

    def limits(self, tail: float) -> tuple[float, float]:
        return -self.low.limit(tail), self.high.limit(tail)
