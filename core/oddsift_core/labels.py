"""The label log, and the labels that it leaves in force."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, get_args

import msgspec
import polars as pl

from oddsift_core.errors import InvalidInputError

Label = Literal["true_positive", "false_positive", "skip"]
Source = Literal["api", "prior", "webhook"]
LABELS: tuple[Label, ...] = get_args(Label)
ANSWERS: dict[Label | None, int] = {"true_positive": 1, "false_positive": -1}
_WORDS: dict[Label, str] = {
    "true_positive": "true_positive tp 1 true yes anomaly anomalous outlier abnormal fraud",
    "false_positive": "false_positive fp 0 false no nominal normal inlier ok benign",
    "skip": "skip",
}
_LABEL_OF = {word: label for label, words in _WORDS.items() for word in words.split()}


def label_for(word: str) -> Label | None:
    """Understand the usual words for a label."""
    return _LABEL_OF.get(plain_word(word))


def plain_word(word: str) -> str:
    """Make "False Positive" and "false-positive" the same."""
    return re.sub(r"(?<=\w)[\s_-]+", "_", word.strip().casefold())


def labels_in(column: pl.Series, positive: Sequence[str] = ()) -> list[Label | None]:
    """Read a column of known labels. With `positive`, every other value is a false positive."""
    words = column.cast(pl.String).str.strip_suffix(".0")
    meanings: dict[str | None, Label | None] = {None: None}
    for word in words.drop_nulls().unique(maintain_order=True):
        chosen: Label = "true_positive" if word in positive else "false_positive"
        if not (label := chosen if positive else label_for(word)):
            raise InvalidInputError(
                f"Column {column.name!r} has {word!r}, which is not a known label. Write "
                "true_positive and false_positive, or 1 and 0, or name the positive values."
            )
        meanings[word] = label
    return [meanings[word] for word in words.to_list()]


class Event(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One entry of the log. No label takes the row's label back."""

    row: int
    label: Label | None
    row_id: str = ""
    reviewer: str | None = None
    note: str | None = None
    reference: str | None = None
    source: Source = "api"
    recorded_at: datetime | None = None
    decided_at: datetime | None = None  # Orders verdicts that arrive late. A skip has none.
    request_keys: tuple[str, ...] = ()  # By which a repeated request is recognised.

    @property
    def is_review(self) -> bool:
        return self.label in ANSWERS and self.source != "prior"


class Ledger:
    """The labels in force, in the order in which they teach."""

    def __init__(self) -> None:
        self.in_force: dict[int, Event] = {}
        self.counts: Counter[Label | None] = Counter()
        self.reviews = 0  # Verdicts given in this session, which is what a budget counts.

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            earlier = self.in_force.get(event.row)
            if earlier:
                self.counts[earlier.label] -= 1
                self.reviews -= earlier.is_review
                # A correction keeps its place, as if it had been right the first time.
                if not (earlier.label in ANSWERS and event.label in ANSWERS):
                    del self.in_force[event.row]
            if event.label:
                self.in_force[event.row] = event
                self.counts[event.label] += 1
                self.reviews += event.is_review

    def counts_after(self, events: Sequence[Event]) -> Counter[Label | None]:
        latest = {event.row: event.label for event in events}
        counts = self.counts.copy()
        counts.update(latest.values())
        counts.subtract(self.in_force[row].label for row in latest if row in self.in_force)
        return counts

    def lessons(self) -> list[Event]:
        return [event for event in self.in_force.values() if event.label in ANSWERS]

    def lessons_after(self, events: Sequence[Event]) -> tuple[list[Event], bool]:
        """Return what `events` would add to the lessons, or all lessons and True if they
        would change what has already been taught. The ledger stays as it is."""
        fresh = []
        for event in events:
            earlier = self.in_force.get(event.row)
            if earlier is None or earlier.label not in ANSWERS:
                fresh.append(event)
            elif earlier.label != event.label:
                return _lessons_of([*self.in_force.values(), *events]), True
        return _lessons_of(fresh), False


def _lessons_of(events: Sequence[Event]) -> list[Event]:
    ledger = Ledger()
    ledger.apply(events)
    return ledger.lessons()
