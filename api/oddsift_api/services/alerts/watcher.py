"""Leading each session's watches through its new rows, and from one model to the next.

Every step is a compare-and-set, so any number of watchers may run.
"""

import time
from functools import partial

from msgspec.structs import replace

from oddsift_api.services.alerts import refitting
from oddsift_api.services.alerts.raising import Round
from oddsift_api.services.datasets.service import Datasets
from oddsift_api.services.rounds import guarded
from oddsift_api.services.sessions.catching_up import LiveSessions
from oddsift_api.services.sessions.service import Sessions
from oddsift_api.services.sessions.windows import SLACK, first_row_to_keep
from oddsift_api.store.records import AlertsInfo, Records, SessionInfo, WatchInfo

_CLOCK_SECONDS = 30.0  # The longest time between looks at the clock.
_SLACK_BETWEEN_LOOKS = 0.6  # Only a new limit is ever passed by so much.


class Watcher:
    def __init__(
        self, records: Records, datasets: Datasets, sessions: Sessions, live: LiveSessions
    ) -> None:
        self._records, self._datasets = records, datasets
        self._sessions, self._live = sessions, live
        self._quiet_until: dict[str, tuple[object, float]] = {}  # Per session, and as of what.

    def round(self) -> bool:
        watches: dict[str, list[WatchInfo]] = {}
        for each in self._records.watches.all():
            watches.setdefault(each.session_id, []).append(each)
        self._quiet_until = {k: v for k, v in self._quiet_until.items() if k in watches}
        return any([guarded(partial(self._step, *each)) for each in watches.items()])  # noqa: C419

    def _step(self, session_id: str, watches: list[WatchInfo]) -> bool:
        session = self._records.sessions.get(session_id)
        dataset = self._datasets.open(session.dataset_id)
        if not (found := self._records.alerts.find(session_id)):
            return False
        info, revision = found
        start = max(info.watched_rows, min(each.first_row for each in watches))
        slack = _SLACK_BETWEEN_LOOKS if start > session.fitted_rows else 0
        slack = SLACK if refitting.is_a_look(session, start) else slack
        first_row = first_row_to_keep(dataset, session.window, start, slack)
        is_awaited = session.rebuild and session.rebuild.rows <= start
        if (first_row > session.window.first_row or is_awaited) and (
            self._sessions.refit_unless_asked(session, start, first_row)
        ):
            return False
        if start < dataset.stop:
            return self._watch_rows(session, info, revision, range(start, dataset.stop))
        self._watch_the_clock(session, info, revision, watches)
        return False

    def _watch_rows(
        self, session: SessionInfo, info: AlertsInfo, revision: str, rows: range
    ) -> bool:
        # Listing them after the rows were counted finds every watch that was made before those.
        watches = [each for each in self._records.watches.all() if each.session_id == session.id]
        stop = min(refitting.next_look(session, rows.start), rows.stop)
        ahead = min(refitting.taken_in_until(session, rows.start), rows.stop)
        with self._live.open(session.id, wait=False, stop=max(stop, ahead)) as live:
            if live.info.fit != session.fit:
                return True
            new_groups_by = refitting.new_groups_by(live)
            is_due = new_groups_by == rows.start
            if refitting.is_a_look(session, rows.start):
                info = replace(info, drift=refitting.drift_before(live, rows.start))
                is_due |= bool(
                    info.drift
                    or (new_groups_by and new_groups_by < rows.start)
                    or rows.start >= refitting.outgrown_at(session)
                    or refitting.shows_a_longer_cycle(live, rows.start)
                    or refitting.has_filled_a_column(live, rows.start)
                )
            if is_due:
                first_row = first_row_to_keep(live.dataset, session.window, rows.start, 0)
                if self._sessions.refit_unless_asked(session, rows.start, first_row):
                    self._records.alerts.commit(session.id, revision, info)
                    return False
            if new_groups_by and new_groups_by > rows.start:
                stop = min(stop, new_groups_by)
            this = Round(live, info, watches)
            after = this.watch_up_to(stop)
        self._records.alerts.commit(session.id, revision, after, entries=this.entries)
        return True

    def _watch_the_clock(
        self, session: SessionInfo, info: AlertsInfo, revision: str, watches: list[WatchInfo]
    ) -> None:
        as_of = (revision, session.model_id, [(w.id, w.silent_seconds, w.where) for w in watches])
        known, until = self._quiet_until.get(session.id, (None, 0.0))
        if known == as_of and time.monotonic() < until:
            return
        with self._live.open(session.id, wait=False) as live:
            if live.dataset.stop > max(info.watched_rows, min(each.first_row for each in watches)):
                return
            this = Round(live, replace(info, watched_rows=live.dataset.stop), watches)
            after, seconds = this.watch_the_clock()
        if this.entries or after.watched_rows > info.watched_rows:
            self._records.alerts.commit(session.id, revision, after, entries=this.entries)
        self._quiet_until[session.id] = as_of, time.monotonic() + min(seconds, _CLOCK_SECONDS)
