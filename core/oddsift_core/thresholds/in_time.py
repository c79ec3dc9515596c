"""What a series should have read at each time, where that says more than the whole column does."""

from dataclasses import dataclass, replace

import numpy as np

from oddsift_core.features.source import Source
from oddsift_core.numeric.jit import Doubles
from oddsift_core.numeric.robust import robust_spread
from oddsift_core.series.growth import Scale
from oddsift_core.tables import Table

_EXPLAINED = 0.7  # The misses must spread less than so much of the values.


@dataclass(frozen=True)
class Expectation:
    """Each array has one value per value of the column."""

    scale: Scale
    middles: Doubles  # On the scale, as the spreads are.
    spreads: Doubles
    seconds: Doubles
    group_column: str | None

    def sigmas(self, values: Doubles) -> Doubles:
        evened = self.scale.evened(values)
        return (evened / self.spreads - self.middles / self.spreads).clip(-1e150, 1e150)

    def values_at(self, sigmas: float) -> Doubles:
        return self.scale.as_written(self.middles + self.spreads * sigmas)


def expectation_of(table: Table, column: str) -> Expectation | None:
    kept = [
        replace(each, role="feature") if each.name == column else each
        for each in table.layout.columns
        if each.name == column or each.role in ("time", "group")
    ]
    if table.layout.column(column).role in ("time", "group"):
        return None
    source = Source(Table(table.frame, replace(table.layout, columns=kept)))
    if not (series := source.series) or (signal := series.signals[column]).is_counter:
        return None
    stretch = series.stretch(source.columns)
    values = signal.scale.evened(source.columns.numbers[:, 0])
    misses, spreads = np.zeros(len(values)), np.full(len(values), np.nan)
    spreads[stretch.positions] = signal.spreads[stretch.rows.groups]
    misses[stretch.positions] = stretch.judged[column].misses
    misses *= spreads
    overall, known = robust_spread(values - np.nanmedian(values)), ~np.isnan(values)
    if signal.baseline.circle or robust_spread(misses[known]) >= _EXPLAINED * overall:
        return None
    seconds = source.columns.seconds(series.clock.times, local=False)
    groups = series.clock.vocabulary
    # A row without a time is held to the whole column.
    middles = np.where(np.isnan(spreads), np.nanmedian(values), values - misses)
    return Expectation(
        signal.scale,
        middles[known],
        np.nan_to_num(spreads[known], nan=overall),
        np.nan_to_num(seconds[known], nan=-np.inf),
        groups.column if groups else None,
    )
