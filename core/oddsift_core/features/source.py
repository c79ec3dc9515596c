"""What encoders are fitted on: a table, and the facts about it that several of them need."""

import numpy as np

from oddsift_core.features.columns import Columns, Vocabulary
from oddsift_core.numeric.jit import Indices
from oddsift_core.series.timeline import Timeline
from oddsift_core.storable import storable
from oddsift_core.tables import Table


@storable
class Clock:
    """Where a table keeps its times and its groups."""

    column: str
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
        return Timeline.of(self.groups(columns), columns.seconds(self.column, local=False))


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
        clock = Clock(name, self.group) if (name := layout.name_of("time")) else None
        is_series = clock and (self._looks_like_readings(clock) if as_series is None else as_series)
        self.series = clock if is_series else None

    def _looks_like_readings(self, clock: Clock) -> bool:
        """One invoice a day is as regular as a sensor. So a table with ids or categories is a
        series only if its values depend on the ones before."""
        timeline = clock.timeline(self.columns)
        if not (self.columns.number_names and timeline.is_regular()):
            return False
        roles = [(column.role, column.type) for column in self.layout.columns]
        may_be_events = ("id", "text") in roles or ("feature", "text") in roles
        return not may_be_events or any(map(timeline.has_memory, self.columns.numbers.T[:20]))
