"""An entity's or a pair's count and sum in a day or an hour, against its own habit."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from oddsift_core.features.across_rows.base import AcrossRows
from oddsift_core.features.across_rows.parties import Among, Parties
from oddsift_core.features.base import Feature, Row, Sentence
from oddsift_core.numeric.jit import Doubles, Flags, Keys
from oddsift_core.storable import storable
from oddsift_core.tables.times import DAY
from oddsift_core.wording import count_of, shown

_HOUR = 3_600
_TIMES_THE_HABIT = 4
_LEAST_SUMMED = 3  # Rows.
_LEAST_SHARING = 1.8  # A sum must be spread as if over so many equal rows.
_BEYOND_CHANCE = 7.0  # In nats.


@storable
class Bursts(AcrossRows):
    period: int  # In seconds.
    usual: list[float]  # The logarithms of a period's count and sum, for a subject without a habit.

    @classmethod
    def drafts(cls, parties: Parties, among: Among) -> Iterator[Self]:
        for period in (DAY, _HOUR)[: 1 + parties.has_hours]:
            for subject in [*parties.singles, *parties.pairs[:1]]:
                name, is_pair = parties.names[subject[-1]], len(subject) > 1
                features = [
                    Feature(
                        "count",
                        name,
                        parties.times.column,
                        topic="burst",
                        gathers=1 if is_pair else 2,
                        weight=0.85,
                    )
                ]
                if parties.amount and period == DAY and subject[0] in parties.closest:
                    features.append(
                        Feature(
                            "sum",
                            parties.amount,
                            name,
                            topic="burst",
                            gathers=1 if is_pair else 0.3,
                            weight=0.8 if is_pair else 0.5,
                        )
                    )
                groups = among.groups(subject, period)
                counts, sums = np.bincount(groups), np.bincount(groups, among.trail.amounts)
                usual = [np.log(each[counts > 0].clip(1)).mean() for each in (counts, 1 + sums)]
                yield cls.of(parties, subject, features, period, usual)

    def sizes(self, among: Among) -> list[Doubles]:
        owners = among.groups(self.subject)
        periods = among.groups(self.subject, self.period)
        places = among.so_far(periods, among.ones)
        active = among.seen(owners, places == 1)

        def against_habit(values: Doubles, usual: float, floor: float) -> tuple[Doubles, Doubles]:
            """The habit is the geometric mean of its other periods, and of one usual period."""
            total, running = among.seen(periods, values), among.so_far(periods, values)
            steps = np.log((floor + running).clip(1) / (floor + running - values).clip(1))
            others = among.seen(owners, steps) - np.log((floor + total).clip(1))
            return total, np.exp((others + usual) / active)

        counts, habit = against_habit(among.ones, self.usual[0], 0)
        # How unlikely so many are, if rows come by chance at the usual rate.
        nats = counts * np.log(counts / habit) - counts + habit
        is_burst = (nats >= _BEYOND_CHANCE) & (counts >= _TIMES_THE_HABIT * habit)
        takes_part = ~self._are_bystanders(among, is_burst, habit)
        sizes = [is_burst * takes_part * nats / np.sqrt(habit)]
        if len(self.features) > 1:
            sums, habit = against_habit(among.trail.amounts, self.usual[1], 1)
            is_high = (counts >= _LEAST_SUMMED) & (sums >= _TIMES_THE_HABIT * habit)
            # One large row among small ones is only a large row.
            is_high &= sums**2 >= _LEAST_SHARING * among.seen(periods, among.trail.amounts**2)
            sizes.append(is_high * takes_part * (sums - habit))
        return sizes

    def _are_bystanders(self, among: Among, is_burst: Flags, habit: Doubles) -> Flags:
        """Where one partner makes an entity's burst, its rows with others have no part in it."""
        found, periods = np.zeros(len(habit), bool), among.groups(self.subject, self.period)
        if len(self.subject) > 1 or not is_burst.any():
            return found
        rows = np.flatnonzero(np.bincount(periods, is_burst)[periods])
        few = Among(among.trail[rows], slice(None), among.sees_all)
        periods = few.groups(self.subject, self.period)
        counts, usual = few.seen(periods, few.ones), habit[rows]
        for partner in (each for each in self.parties.singles if each != self.subject):
            pairs = few.groups(self.subject + partner, self.period)
            # The root of the partners' squared counts is about the greatest of them.
            most = np.sqrt(few.seen(periods, 2 * few.so_far(pairs, few.ones) - 1))
            is_of_one = (2 * most > counts - usual) & (counts - most < _TIMES_THE_HABIT * usual)
            found[rows] |= is_of_one & (few.seen(pairs, few.ones) < most / _TIMES_THE_HABIT)
        return found & is_burst

    def case_keys(self, feature: Feature, among: Among) -> Keys:
        return among.keys(self.subject, self.period)[among.wanted]

    def sentence(self, feature: Feature, row: Row) -> Sentence:
        others, unit, sign = self.others_of(row), self._unit, self.parties.sign
        is_then, is_sum = others.in_its(self.period), feature.name == "sum"
        rows = count_of(int(is_then.sum()) + 1, "row")
        text = f"{self.parties.who(self.subject, row.values)} has {rows} that {unit}"
        if is_sum:
            total = sign * (others.trail.amounts[is_then].sum() + others.own.amounts[0])
            text += f", whose {feature.column} sums to {shown(round(float(total), 6))}"
        rest = others.trail[~is_then]
        periods = np.unique(rest.seconds // self.period, return_inverse=True)[1]
        usual = np.bincount(periods, sign * rest.amounts if is_sum else None)
        if len(usual):
            median = shown(round(float(np.median(usual)), 6))
            text += (
                f"; the median of its {count_of(len(usual), f'other active {unit}')} is {median}."
            )
        else:
            text += f", and none in any other {unit}."
        return Sentence(text, None, others.positions[is_then])

    def rule_text(self, feature: Feature) -> str:
        what = "many rows" if feature.name == "count" else f"a high sum of {feature.column}"
        return f"{what} that {self._unit} for its {self.subject_names}"

    @property
    def _unit(self) -> str:
        return "day" if self.period == DAY else "hour"
