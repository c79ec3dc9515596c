"""The labels that a log leaves in force. It needs no model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from operator import attrgetter

from msgspec.structs import replace

from oddsift_core.review.labels import Label
from oddsift_core.review.log import Decision, Event

_BY_HAND = ("api", "lookalike")


class Ledger:
    def __init__(self, decisions: Iterable[Decision] = ()) -> None:
        self.decisions: list[Decision] = []
        self.version = 0  # Events so far.
        self.in_force: dict[int, Event] = {}  # By their own row, in the order of teaching.
        self.latest: dict[int, Event] = {}  # The last event on every row that has had one.
        self.counts: Counter[Label | None] = Counter()
        self.reviews = 0  # Verdicts given in this session, which is what a budget counts.
        self._replaced: list[list[Event | None]] = []  # Per decision, per event.
        self._undoable: dict[str | None, list[int]] = defaultdict(list)  # Per reviewer.
        for decision in decisions:
            self.apply(decision)

    def label_of(self, row: int) -> Label | None:
        return event.label if (event := self.latest.get(row)) else None

    def apply(self, decision: Decision) -> None:
        if decision.undoes is None:
            for reviewer in {each.reviewer for each in decision.events if each.source in _BY_HAND}:
                self._undoable[reviewer].append(len(self.decisions))
        else:
            self._undoable[decision.undone_by].remove(decision.undoes)
        is_restoring = any(map(self._goes_back, decision.events))
        self._replaced.append(list(map(self._apply, decision.events)))
        self.decisions.append(decision)
        if is_restoring:
            self.in_force = {event.row: event for event in _by_place(self.in_force.values())}

    def undoing(self, reviewer: str | None, now: datetime) -> tuple[Decision, list[Event]] | None:
        """Return the decision that takes back the reviewer's last, and the labels that it must
        leave alone because others have given them since."""
        if not self._undoable.get(reviewer):
            return None
        position = self._undoable[reviewer][-1]
        changes = zip(self.decisions[position].events, self._replaced[position], strict=True)
        restored: dict[int, Event] = {}
        kept: dict[int, Event] = {}
        for event, replaced in reversed(list(changes)):
            if event.reviewer != reviewer:
                continue
            current = restored.get(event.row) or self.latest[event.row]
            if current != event or (event.label is None and any(map(self.label_of, event.rows))):
                kept[event.row] = current
            elif replaced and replaced.label:
                restored[event.row] = replaced
            else:
                decided_at = replaced.decided_at if replaced else None
                restored[event.row] = replace(
                    event, label=None, note=None, reference=None, decided_at=decided_at
                )
        events = list(restored.values())[::-1]
        decision = Decision(events=events, recorded_at=now, undoes=position, undone_by=reviewer)
        return decision, list(kept.values())

    def counts_after(self, events: Sequence[Event]) -> Counter[Label | None]:
        latest = {event.row: event.label for event in events}
        counts = self.counts.copy()
        counts.update(latest.values())
        counts.subtract(self.in_force[row].label for row in latest if row in self.in_force)
        return counts

    def lessons(self) -> list[Event]:
        return [event for event in self.in_force.values() if event.teaches]

    def lessons_after(self, events: Sequence[Event]) -> tuple[list[Event], bool]:
        """Return what `events` would add to the lessons, or all lessons and True if they
        would change what has already been taught. The ledger stays as it is."""
        fresh = []
        for event in events:
            earlier = self.in_force.get(event.row)
            if earlier and earlier.teaches:
                changes_the_past = (earlier.label, earlier.place, True) != (
                    event.label,
                    event.place,
                    event.teaches,
                )
            else:
                changes_the_past = event.teaches and event.place < self.version
                fresh.append(event)
            if changes_the_past:
                return _lessons_of([*self.in_force.values(), *events]), True
        return _lessons_of(fresh), False

    def _goes_back(self, event: Event) -> bool:
        """Whether an undo puts this label back among older ones."""
        earlier = self.in_force.get(event.row)
        is_moved = earlier is None or earlier.place != event.place
        return bool(event.label) and is_moved and event.place < self.version

    def _apply(self, event: Event) -> Event | None:
        replaced = self.latest.get(event.row)
        if earlier := self.in_force.get(event.row):
            self.counts[earlier.label] -= 1
            self.reviews -= earlier.is_review
            if not event.label or earlier.place != event.place:
                del self.in_force[event.row]
        if event.label:
            self.in_force[event.row] = event
            self.counts[event.label] += 1
            self.reviews += event.is_review
        self.latest.update(dict.fromkeys(event.rows, event))
        self.version += 1
        return replaced


def _by_place(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=attrgetter("place"))


def _lessons_of(events: Sequence[Event]) -> list[Event]:
    latest = {event.row: event for event in events}
    return _by_place(event for event in latest.values() if event.teaches)
