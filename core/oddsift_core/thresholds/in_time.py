"""What a series should have read at each time, where that says more than the whole column does."""

from dataclasses import dataclass, replace

import numpy as np

from oddsift_core.features.source import Source
from oddsift_core.numeric.jit import Doubles
from oddsift_core.numeric.robust import robust_spread
from oddsift_core.tables import Table

_EXPLAINED = 0.7  # The misses must spread less than so much of the values.


@dataclass(frozen=True)
class Expectation:
    """Each array has one value per value of the column."""

    middles: Doubles
    spreads: Doubles
    seconds: Doubles
    group_column: str | None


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
    stretch, values = series.stretch(source.columns), source.columns.numbers[:, 0]
    rows, known = stretch.rows, ~np.isnan(values)
    expected = signal.expected(rows.groups, rows.local_seconds, stretch.judged[column].drifts)
    # A row without a time is held to the whole column.
    overall = robust_spread(values - (middle := np.nanmedian(values)))
    middles, spreads = np.full(len(values), middle), np.full(len(values), overall)
    middles[stretch.positions] = expected
    spreads[stretch.positions] = signal.spreads_at(rows.groups, expected)
    if signal.baseline.circle or robust_spread(values - middles) >= _EXPLAINED * overall:
        return None
    seconds = np.nan_to_num(source.columns.seconds(series.clock.times, local=False), nan=-np.inf)
    groups = series.clock.vocabulary
    group_column = groups.column if groups else None
    return Expectation(middles[known], spreads[known], seconds[known], group_column)
