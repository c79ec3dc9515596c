"""A reason as it is served: a sentence that is fit for a ticket, and the facts behind it."""

from collections.abc import Sequence
from typing import Any

import msgspec

from oddsift_core.features.base import Row, Sentence, versus
from oddsift_core.wording import shown


class Reason(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    column: str
    value: Any
    typical: Any
    text: str
    against: list[str]  # The columns that it was judged against.
    strength: float  # Roughly in standard deviations.


def relation_sentence(column: str, row: Row, expected: float, partners: Sequence[str]) -> Sentence:
    where = " and ".join(f"{name} is {shown(row.values[name])}" for name in partners)
    return versus(column, row, expected, f" where {where}")
