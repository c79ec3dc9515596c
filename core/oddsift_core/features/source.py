"""What encoders are fitted on: a table, and the facts about it that several of them need."""

import numpy as np

from oddsift_core.features.columns import Columns, Vocabulary
from oddsift_core.numeric.jit import Indices
from oddsift_core.series.timeline import Timeline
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
        if timeline.is_regular():
            return grouped if not may_be_events or self._has_memory(timeline) else None
        # The group may only describe the rows of one series, as the sky describes a day.
        if self.group:
            whole = Clock(times, None).timeline(self.columns)
            if whole.is_regular() and self._has_memory(whole):
                return Clock(times, None)
        may_be_events |= ("shown", "text") in roles
        is_uneven_series = not may_be_events and timeline.is_long() and self._has_memory(timeline)
        return grouped if is_uneven_series else None

    def _has_memory(self, timeline: Timeline) -> bool:
        return any(map(timeline.has_memory, self.columns.numbers.T[:20]))
