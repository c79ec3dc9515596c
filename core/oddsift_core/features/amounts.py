"""An event's amount on its own: large, round, or just under a limit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from oddsift_core.features.base import ODD_SURPRISE, Condition, Encoder, Feature, Row, Sentence
from oddsift_core.features.columns import Columns
from oddsift_core.features.source import Source
from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.numeric.surprise import Surprise
from oddsift_core.storable import storable
from oddsift_core.wording import shown

_WEIGHTS = {"large": 1.3, "round": 0.3, "limit": 0.5}
_UNITS = 10.0 ** np.arange(1, 13)
_ROUND_DIGITS = 2
_NEAR = 0.05  # As a share of a limit.
_PILE = 3  # Times as many rows as on either side of it.


@storable
class Amounts(Encoder):
    features: list[Feature]
    ascending: Doubles  # The distinct fitted sizes that are among the largest,
    as_large: Indices  # and how many rows reach each.
    rows: int
    sign: int  # As `Parties` has it.
    limits: list[list[float]]  # Each, with the count of rows just under it, and just over.
    surprises: list[Surprise]

    @classmethod
    def fit_all(cls, source: Source) -> list[Self]:
        if not (source.parties and (name := source.parties.amount)):
            return []
        features = [
            Feature(
                kind,
                name,
                scale="surprise",
                is_rarity=True,
                is_cue=True,
                weight=weight * source.parties.weight_of(name),
                topic=None if kind == "large" else kind,
            )
            for kind, weight in _WEIGHTS.items()
        ]
        amounts = (sign := source.parties.sign) * _amounts(source.columns, name)
        ordered = np.sort(np.abs(amounts))
        largest = np.unique(ordered[-len(ordered) // 8 :])
        as_large = (len(ordered) - ordered.searchsorted(largest)).astype(np.int32)
        draft = cls(features, largest, as_large, len(ordered), sign, _limits(np.sort(amounts)), [])
        return [replace(draft, surprises=list(map(Surprise.fit, draft._sizes(amounts))))]

    def transform(self, columns: Columns) -> Doubles:
        sizes = self._sizes(self.sign * _amounts(columns, self.features[0].column))
        return np.column_stack([each(own) for each, own in zip(self.surprises, sizes, strict=True)])

    def sentence(self, feature: Feature, row: Row) -> Sentence:
        name, amount = feature.column, row.values[feature.column]
        text, plain = f"{name} is {shown(amount)}", row.sentence_on(name)
        in_size = " in size" * (min(amount, row.ranges[name][0]) < 0)
        if feature.name == "large":
            count = np.append(self.as_large, 0)[self.ascending.searchsorted(abs(amount))]
            text = f"{plain.text[:-1]}; {count:,.0f} of {self.rows:,} rows are as large{in_size}."
        elif feature.name == "round":
            text += f", a multiple of {shown(float(_units(np.array([abs(amount)], float))[0]))}."
        else:
            limit, under, over = next(each for each in self.limits if abs(amount) < each[0])
            text += (
                f", just under {shown(limit)}{in_size}: {under:,.0f} rows are within"
                f" {_NEAR:.0%} under that, and {over:,.0f} within {_NEAR:.0%} over."
            )
        return Sentence(text, plain.typical)

    def conditions(self, feature: Feature, values: Doubles) -> Iterator[Condition]:
        name = feature.column
        texts = {"round": f"a round {name}", "limit": f"{name} just under a limit"}
        if feature.name in texts:
            yield Condition(feature.name, texts[feature.name], values > ODD_SURPRISE)

    def _sizes(self, amounts: Doubles) -> list[Doubles]:
        nearness = np.zeros(len(amounts))
        for limit, _, _ in self.limits:
            shares = amounts / limit
            nearness = np.where((shares >= 1 - _NEAR) & (shares < 1), shares, nearness)
        return [np.abs(amounts), _units(amounts) * np.abs(amounts) ** 0.25, nearness]


def _amounts(columns: Columns, name: str) -> Doubles:
    values: Doubles = columns.numbers[:, columns.number_names.index(name)]
    return np.asarray(np.nan_to_num(values).clip(-1e300, 1e300))


def _units(amounts: Doubles) -> Doubles:
    """Return the greatest power of ten that divides each amount of few digits, or else 0."""
    units = np.zeros(len(amounts))
    rows = np.flatnonzero((amounts > 0) & (amounts == amounts.round()))
    for unit in _UNITS:
        rows = rows[amounts[rows] % unit == 0]
        units[rows] = unit
    return np.where(amounts < units * 10**_ROUND_DIGITS, units, 0)


def _limits(ordered: Doubles) -> list[list[float]]:
    """Find round numbers under which amounts pile up. Prices do so too, but at small ones."""
    limits = []
    for limit in np.outer(_UNITS, [1, 1.5, 2, 2.5, 3, 4, 5, 7.5]).ravel().tolist():
        edges = ordered.searchsorted(limit * (1 + _NEAR * np.array([-2, -1, 0])))
        before, under = np.diff(edges).tolist()
        over = int(np.diff(ordered.searchsorted([limit, limit * (1 + _NEAR)], "right"))[0])
        beside = max(before, over) + 1
        if edges[2] > 0.8 * len(ordered) and under > max(_PILE * beside, beside + 5 * beside**0.5):
            limits.append([limit, under, over])
    return limits
