"""The readings around a served one."""

from typing import Any

import msgspec
import numpy as np
import polars as pl

from oddsift_api.services.sessions.live import LiveSession
from oddsift_core.features.columns import Columns
from oddsift_core.numeric.jit import Indices

_MOST_READINGS = 120
_LEAST_MARGIN = 24


class Reading(msgspec.Struct, frozen=True):
    row_id: str
    time: Any
    value: float | None
    expected: float | None


class Episode(msgspec.Struct, frozen=True, kw_only=True):
    start: Any
    end: Any
    column: str
    readings: list[Reading]


def episode_of(
    live: LiveSession, members: Indices, frame: pl.DataFrame, column: str
) -> Episode | None:
    """`frame` holds the first member alone. A long episode's readings are thinned out."""
    ranking, row = live.review.ranking, int(members[0])
    feature_map, part = ranking.model.feature_map, ranking.part_of(row)
    if not (feature_map.in_time and part.timeline):
        return None
    [group], [second] = feature_map.groups_and_seconds(frame)
    if np.isnan(second):
        return None
    members = members - part.first_row
    own_group, near = part.timeline.around(group, second, len(members) + _LEAST_MARGIN)
    inside = near.start + np.flatnonzero(np.isin(part.timeline.rows[near], members))
    first, last = (inside[0], inside[-1]) if len(inside) else (near.start, near.start)
    margin = max(_LEAST_MARGIN, (last - first) // 2)
    start, stop = max(first - margin, own_group.start), min(last + margin + 1, own_group.stop)
    own = inside[part.timeline.rows[inside] == row - part.first_row]
    places = np.union1d(
        np.arange(start, stop, (stop - start) // _MOST_READINGS + 1), [first, last, *own]
    )
    rows = (part.timeline.rows[places] + part.first_row).tolist()

    column = column if column in feature_map.number_names else feature_map.number_names[0]
    readings = live.dataset.take(rows)
    expected = feature_map.in_time.expected(
        Columns(readings, []), feature_map.number_names.index(column)
    )
    times = feature_map.in_time.clock.times.shown(readings).to_list()
    usual = pl.Series(expected, nan_to_null=True)
    return Episode(
        start=times[places.searchsorted(first)],
        end=times[places.searchsorted(last)],
        column=column,
        readings=list(map(Reading, live.dataset.row_ids(rows), times, readings[column], usual)),
    )
