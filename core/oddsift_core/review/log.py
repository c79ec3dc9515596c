"""What the label log holds. These fields, by name, are part of the stored format."""

import zlib
from datetime import datetime
from typing import Literal

import msgspec
import numpy as np

from oddsift_core.numeric.jit import Indices
from oddsift_core.review.labels import ANSWERS, Label

Source = Literal["api", "prior", "webhook", "lookalike"]


class Event(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True, gc=False):
    """A label on a row and on the others that were served with it. None takes it back."""

    row: int
    label: Label | None
    row_id: str = ""
    others: bytes = b""  # The other rows that it covers, from `pack_rows`.
    place: int = 0  # In the order of teaching. A correction keeps the place of what it corrects.
    dataset_rows: int = 0  # Rows from this position on were not there to see.
    like: int | None = None  # For a label given in bulk, the row whose look-alike this is.
    reviewer: str | None = None
    note: str | None = None
    reference: str | None = None
    source: Source = "api"
    recorded_at: datetime | None = None
    decided_at: datetime | None = None  # Orders verdicts that arrive late.

    @property
    def rows(self) -> list[int]:
        """Every row that it covers, its own first."""
        return [self.row, *unpack_rows(self.others).tolist()] if self.others else [self.row]

    @property
    def teaches(self) -> bool:
        """Look-alikes were chosen by the model, so they are no news to it."""
        return self.label in ANSWERS and self.like is None

    @property
    def is_review(self) -> bool:
        return self.teaches and self.source != "prior"


class Decision(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One entry of the log: the events of one request, which one undo takes back together."""

    events: list[Event] = []
    recorded_at: datetime | None = None
    undoes: int | None = None  # The position in the log of the decision that this takes back,
    undone_by: str | None = None  # for this reviewer.


def pack_rows(rows: Indices) -> bytes:
    """Compress the steps between sorted rows, since one label can cover a million."""
    if not len(rows):
        return b""
    return zlib.compress(np.diff(np.sort(rows), prepend=0).astype("<i4").tobytes(), 1)


def unpack_rows(packed: bytes) -> Indices:
    return np.frombuffer(zlib.decompress(packed), "<i4").cumsum(dtype=np.int32)
