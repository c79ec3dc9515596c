"""What encoders are fitted on: a table, and the facts about it that several of them need."""

import numpy as np

from oddsift_core.features.columns import Columns, Values, Vocabulary
from oddsift_core.numeric.jit import Indices
from oddsift_core.series.past import Track
from oddsift_core.series.timeline import LEAST_READINGS, Timeline
from oddsift_core.storable import storable
from oddsift_core.tables import Table
from oddsift_core.tables.times import Times


@storable
class Clock:
    """Where a table keeps its times and its groups."""

    times: Times
    vocabulary: Vocabulary | None

    @property
    def group_count(self) -> int:
        """With one more for a group that was never seen."""
        return len(self.vocabulary.labels) + 1 if self.vocabulary else 1

    def groups(self, columns: Columns) -> Indices:
        return (
            self.vocabulary.codes(columns) if self.vocabulary else np.zeros(len(columns), np.int32)
        )

    def track(self, columns: Columns) -> Track:
        return Track(
            self.groups(columns),
            columns.seconds(self.times, local=False),
            columns.seconds(self.times, local=True),
            columns.numbers.clip(-1e290, 1e290),  # So that sums of readings cannot overflow.
        )

    def timeline(self, columns: Columns) -> Timeline:
        return Timeline.of(self.groups(columns), columns.seconds(self.times, local=False))


class Source:
    def __init__(self, table: Table, *, as_series: bool | None = None) -> None:
        """By default it decides whether the table is a series."""
        self.layout = layout = table.layout
        scored = [c for c in layout.columns if c.role in ("feature", "group")]
        number_names = [c.name for c in scored if (c.role, c.type) == ("feature", "number")]
        self.columns = Columns(table.frame, number_names)
        self.vocabularies = {
            column.name: Vocabulary.of(table.frame[column.name])
            for column in scored
            if column.role == "group" or column.type in ("text", "boolean")
        }
        self.group = self.vocabularies.get(layout.name_of("group") or "")
        self.rng = np.random.default_rng(0)  # Features are the same for every session's seed.
        self.times = Times.of(table)
        self.series = None
        if self.times and as_series is not False:
            self.series = Clock(self.times, self.group) if as_series else self._clock(self.times)

    def _clock(self, times: Times) -> Clock | None:
        """Return how the rows follow each other if they are readings, and None if they are events.

        One invoice a day is as regular as a sensor. So a table with ids or categories is a series
        only if its values depend on the ones before. Uneven steps need that too.
        """
        if not self.columns.number_names:
            return None
        roles = [(column.role, column.type) for column in self.layout.columns]
        may_be_events = ("id", "text") in roles or ("feature", "text") in roles
        grouped = Clock(times, self.group)
        timeline = grouped.timeline(self.columns)
        if self.group and self._only_describes(timeline, times):
            return Clock(times, None)
        if timeline.is_regular():
            return grouped if not may_be_events or self._has_memory(timeline) else None
        may_be_events |= ("shown", "text") in roles
        is_uneven_series = not may_be_events and timeline.is_long() and self._has_memory(timeline)
        return grouped if is_uneven_series else None

    def _only_describes(self, grouped: Timeline, times: Times) -> bool:
        """Whether the rows are one series that runs on smoothly as the group changes, as the
        temperature does when the sky clears. Machines that take turns have a step of their own."""
        whole = Clock(times, None).timeline(self.columns)
        if not whole.is_regular() or (
            grouped.is_regular() and grouped.usual_step() > 1.5 * whole.usual_step()
        ):
            return False
        changes = np.diff(Clock(times, self.group).groups(self.columns)[whole.rows]) != 0

        def runs_on(values: Values) -> bool:
            jumps = np.nan_to_num(np.abs(np.diff(values[whole.rows])))
            return whole.has_memory(values) and np.median(jumps[changes]) <= 2 * np.median(jumps)

        is_changing = changes.sum() >= LEAST_READINGS
        return bool(is_changing and any(map(runs_on, self.columns.numbers.T[:20])))

    def _has_memory(self, timeline: Timeline) -> bool:
        return any(map(timeline.has_memory, self.columns.numbers.T[:20]))
