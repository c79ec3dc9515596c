"""Turning what people say about rows into log events."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec
from msgspec import UNSET, UnsetType

from oddsift_core.errors import ConflictError
from oddsift_core.numeric.jit import Indices
from oddsift_core.review.labels import ANSWERS, Label
from oddsift_core.review.ledger import Ledger
from oddsift_core.review.log import Event, Source, pack_rows

Outcome = Literal["recorded", "unchanged", "superseded"]


class Verdict(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """No label takes the row's label back."""

    row_id: str
    label: Label | None
    reviewer: str | None = None
    note: str | None = None
    reference: str | None = None
    decided_at: datetime | None = None
    source: Source = "api"
    like: int | None = None  # In bulk: the row whose look-alike this is.
    expected: Label | UnsetType | None = UNSET  # Any other label on the row is a conflict.
    only_replaces: Label | None = None  # If the row has any other label, that one stays.
    seen_rows: int | None = None  # The dataset's size when the row was looked at, if it has grown.


class Result(NamedTuple):
    outcome: Outcome
    replaced: Event | None = None  # The different label that the row had.


class Plan:
    """What verdicts add to the log, each given those before it. The ledger stays as it is."""

    def __init__(
        self, ledger: Ledger, grouped: Mapping[int, Indices], dataset_rows: int, now: datetime
    ) -> None:
        """`grouped` gives, for rows without a label, the others that their verdict would cover."""
        self._ledger, self._grouped = ledger, grouped
        self._dataset_rows, self._now = dataset_rows, now
        self._latest: dict[int, Event] = {}
        self._named: dict[int, Label | None] = {}
        self.events: list[Event] = []

    def add_all(self, verdicts: Sequence[Verdict], rows: Indices) -> list[Result]:
        self._named = {row: each.label for row, each in zip(rows.tolist(), verdicts, strict=True)}
        return list(map(self._add, verdicts, rows.tolist()))

    def _add(self, verdict: Verdict, row: int) -> Result:
        last = self._latest.get(row) or self._ledger.latest.get(row)
        earlier = last if last and last.label else None
        label_before, decided_before = (last.label, last.decided_at) if last else (None, None)
        if verdict.expected not in (UNSET, self._ledger.label_of(row)):
            raise ConflictError(_surprise(verdict, self._ledger.latest.get(row)))
        # A time in the future would outrank every real verdict.
        decided_at = verdict.decided_at and min(verdict.decided_at, self._now)
        if (
            (decided_at and decided_before and decided_at < decided_before)
            or (verdict.only_replaces and label_before not in (None, verdict.only_replaces))
            or (verdict.label == "skip" and label_before in ANSWERS)
        ):
            return Result("superseded")

        is_change = verdict.label != label_before
        note, reference = verdict.note, verdict.reference
        is_annotated = False
        if earlier and not is_change:
            note, reference = note or earlier.note, reference or earlier.reference
            is_annotated = (note, reference) != (earlier.note, earlier.reference)
        # A confirmation is logged too, so that an older verdict still to come does not replace
        # it, and a colleague's undo does not take it away.
        is_second_opinion = earlier and verdict.reviewer not in (None, earlier.reviewer)
        is_confirmed = is_second_opinion or decided_at not in (None, decided_before)
        if is_change or is_annotated or is_confirmed:
            decides = is_change and (verdict.label in ANSWERS or label_before in ANSWERS)
            like = earlier.like if earlier and not is_change else verdict.like
            is_as_before = earlier and (earlier.like is None) == (like is None)
            keeps_place = is_as_before and (label_before in ANSWERS or not is_change)
            covered = earlier or self._newly_covered(verdict, row)
            event = Event(
                row=covered.row,
                row_id=covered.row_id,
                others=covered.others,
                dataset_rows=covered.dataset_rows,
                place=covered.place if keeps_place else self._ledger.version + len(self.events),
                label=verdict.label,
                like=like,
                reviewer=verdict.reviewer,
                note=note,
                reference=reference,
                source=verdict.source,
                recorded_at=self._now,
                decided_at=decided_at or (self._now if decides else decided_before),
            )
            self.events.append(event)
            self._latest.update(dict.fromkeys(event.rows, event))
        if is_change:
            return Result("recorded", earlier)
        return Result("recorded" if verdict.note and is_annotated else "unchanged")

    def _newly_covered(self, verdict: Verdict, row: int) -> Event:
        others, seen_rows = b"", max(verdict.seen_rows or self._dataset_rows, row + 1)
        if verdict.label and (group := self._grouped.get(row)) is not None:
            group = group[group < seen_rows]
            if len(self._named) > 1:  # A row that gets a label of its own is not covered.
                group = group[[self._is_free(each, verdict.label) for each in group.tolist()]]
            others = pack_rows(group)
        return Event(
            row=row,
            row_id=verdict.row_id,
            label=None,
            others=others,
            dataset_rows=seen_rows,
        )

    def _is_free(self, row: int, label: Label) -> bool:
        return row not in self._latest and self._named.get(row, label) == label


def _surprise(verdict: Verdict, last: Event | None) -> str:
    wanted = f"not {verdict.expected}" if verdict.expected else "and you expected none"
    who = f"{last.reviewer!r}" if last and last.reviewer else "an unnamed reviewer"
    if last and last.label:
        when = f" at {last.recorded_at:%Y-%m-%d %H:%M:%S} UTC" if last.recorded_at else ""
        found = f"has the label {last.label}, given by {who}{when}"
    else:
        found = f"has no label since {who} took it back" if last else "has no label"
    return (
        f"Row {verdict.row_id!r} {found}, {wanted}. Nothing was changed. To go ahead, send the "
        "row's present label as `expected`."
    )
