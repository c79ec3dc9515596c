"""The readings around a served one."""

from typing import Any

import msgspec
import numpy as np
import polars as pl

from oddsift_api.services.sessions.live import LiveSession
from oddsift_core.features.columns import Columns
from oddsift_core.numeric.jit import Doubles, Indices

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


def episode_of(live: LiveSession, members: Indices, column: str) -> Episode | None:
    """The first member is the served one. A long episode's readings are thinned out."""
    ranking, row = live.review.ranking, int(members[0])
    feature_map, part = ranking.model.feature_map, ranking.part_of(row)
    if not (feature_map.in_time and part.timeline):
        return None
    group, second = (each[row - part.first_row] for each in (part.track.groups, part.track.seconds))
    if np.isnan(second):
        return None
    members = members - part.first_row
    own_group, near = part.timeline.around(group, second, len(members) + _LEAST_MARGIN)
    inside = near.start + np.flatnonzero(np.isin(part.timeline.rows[near], members))
    first, last = (inside[0], inside[-1]) if len(inside) else (near.start, near.start)
    margin = max(_LEAST_MARGIN, (last - first) // 2)
    start, stop = max(first - margin, own_group.start), min(last + margin + 1, own_group.stop)
    own = inside[part.timeline.rows[inside] == row - part.first_row]
    column = column if column in feature_map.number_names else feature_map.number_names[0]
    values = part.track.values[
        part.timeline.rows[start:stop], feature_map.number_names.index(column)
    ]
    places = np.union1d(start + _thinned(values), [first, last, *own])
    rows = (part.timeline.rows[places] + part.first_row).tolist()

    readings = live.dataset.take(rows)
    expected = feature_map.in_time.expected(Columns(readings, []), column)
    if feature_map.in_time.signals[column].is_counter:  # Only its rise was expected.
        expected = np.full(len(rows), np.nan)
    times = feature_map.in_time.clock.times.shown(readings).to_list()
    usual = pl.Series(expected, nan_to_null=True)
    return Episode(
        start=times[places.searchsorted(first)],
        end=times[places.searchsorted(last)],
        column=column,
        readings=list(map(Reading, live.dataset.row_ids(rows), times, readings[column], usual)),
    )


def _thinned(values: Doubles) -> Indices:
    """Keep each stretch's least and greatest value. An empty cell counts as both, to stay a gap."""
    if len(values) <= _MOST_READINGS:
        return np.arange(len(values), dtype=np.int32)
    stretches = np.array_split(np.arange(len(values), dtype=np.int32), _MOST_READINGS // 2)
    return np.array(
        [own[pick(values[own])] for own in stretches for pick in (np.argmin, np.argmax)]
    )
