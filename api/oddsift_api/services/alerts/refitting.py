"""When a model is fitted again without being asked.

A watched session's model is looked at only at fixed rows, and its watches wait there for the new
one. So which model judges a row does not depend on how the rows were split, or on timing.
"""

import numpy as np

from oddsift_api.services.review.insights import drift_of
from oddsift_api.services.sessions.live import LiveSession
from oddsift_api.store.records import SessionInfo
from oddsift_core.reports.drift import LEAST_DISTANCE
from oddsift_core.series.cycles import habits
from oddsift_core.series.timeline import LEAST_READINGS

_LOOKS_PER_DOUBLING = 4
# A model that learned from so many rows gains little from twice as many.
_MATURE_ROWS, _MATURE_GROWTH = 10_000, 5
_FEWEST_ROWS, _MOST_ROWS = 64, 65_536  # Between two looks.


def next_look(session: SessionInfo, row: int, every: int = 1) -> int:
    """Return the first number after this one at which the model is looked at. With `every`, only
    one look in so many counts."""
    fitted = session.fitted_rows - session.window.first_row
    step = every * int(np.clip(-(-fitted // _LOOKS_PER_DOUBLING), _FEWEST_ROWS, _MOST_ROWS))
    return session.fitted_rows + step * (max(row - session.fitted_rows, 0) // step + 1)


def taken_in_until(session: SessionInfo, row: int) -> int:
    """A backlog is encoded several looks at a time, which keeps all cores busy."""
    return min(next_look(session, row, _LOOKS_PER_DOUBLING), outgrown_at(session))


def is_a_look(session: SessionInfo, row: int) -> bool:
    return next_look(session, row - 1) == row


def outgrown_at(session: SessionInfo) -> int:
    """Return the number at which the data has grown enough for a rebuild."""
    fitted = session.fitted_rows - session.window.first_row
    return session.window.first_row + fitted * (_MATURE_GROWTH if fitted >= _MATURE_ROWS else 2)


def shows_a_longer_cycle(live: LiveSession, stop: int) -> bool:
    """Whether a series now spans enough days, or weeks, to learn what the fitted rows could not."""
    ranking = live.review.ranking
    if not (series := ranking.model.feature_map.series):
        return False
    rows = np.arange(live.info.window.rows_before(stop), dtype=np.int32)
    seconds = ranking.course(rows, lambda course: course.track.seconds)
    fitted = seconds[: len(ranking.parts[0].encoded)]
    spans = (np.nanmax(each) - np.nanmin(each) for each in (fitted, seconds))
    before, now = (len(habits(series.pace.step, span)) for span in spans)
    return now > before


def drift_before(live: LiveSession, stop: int) -> float:
    """Return how far the newest rows have drifted, or 0 if they resemble the fitted ones."""
    report = drift_of(live.review.ranking, live.dataset, live.info.window.rows_before(stop))
    return max((each.distance for each in report.columns), default=LEAST_DISTANCE * report.drifted)


def has_filled_a_column(live: LiveSession, stop: int) -> bool:
    """Whether a column that was empty in the fitted rows has enough values to be scored."""
    empty, dataset = live.review.ranking.model.empty_columns, live.dataset
    scored = set(dataset.info.layout.names("feature")) - set(live.info.settings.ignore)
    if not (names := sorted(scored.intersection(empty))):
        return False
    frame = dataset.table(range(live.info.window.rows_before(stop)), names).frame
    return any(frame[name].count() >= LEAST_READINGS for name in names)


def new_groups_by(live: LiveSession) -> int | None:
    """A series judges only the groups that it was fitted on. Return the number by which others
    have sent enough rows for a rebuild, if they have."""
    ranking = live.review.ranking
    series, appended = ranking.model.feature_map.series, ranking.parts[-1]
    if not (series and series.clock.vocabulary and appended.first_row and appended.course):
        return None
    theirs = np.flatnonzero(appended.course.track.groups == series.pace.group_count - 1)
    enough = max(2 * LEAST_READINGS, appended.first_row // 200)
    return live.info.fitted_rows + int(theirs[enough - 1]) + 1 if len(theirs) >= enough else None
