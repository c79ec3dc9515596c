"""The review loop in a terminal: what each key does."""

import sys
from dataclasses import dataclass

import click
import msgspec
from rich.console import Console

from oddsift_api.cli.review_screen import KEYS, screen
from oddsift_api.errors import NotFoundError
from oddsift_api.services import Services
from oddsift_api.services.review.items import Item
from oddsift_api.services.review.labelling import NOBODY
from oddsift_api.services.review.lookalikes import Lookalikes
from oddsift_api.services.review.serving import next_rows
from oddsift_api.store.records import DatasetInfo
from oddsift_core.errors import ConflictError, InvalidInputError
from oddsift_core.review.labels import Label
from oddsift_core.review.verdicts import Verdict
from oddsift_core.tables.where import Clause
from oddsift_core.wording import count_of, shown

_LABELS: dict[str, Label] = {"t": "true_positive", "f": "false_positive", "s": "skip"}
_LISTED_LOOKALIKES = 5


def review_in_terminal(services: Services, session_id: str, dataset: DatasetInfo) -> None:
    """Every key is stored as it is pressed, so nothing is lost however the program ends."""
    console, desk, said = Console(highlight=False), _Desk(services, session_id), ""
    while True:
        offer = desk.offer()
        item = desk.item(offer)
        console.clear()
        console.print(screen(services, session_id, dataset, item, offer, said, console.height))
        if (key := _read_key()) == "q":
            return
        try:
            said = desk.press(key, item, offer)
        except (ConflictError, NotFoundError) as error:
            said = str(error)


@dataclass
class _Desk:
    services: Services
    session_id: str
    last_judged: str | None = None  # The row whose look-alikes are on offer,
    is_checking: bool = False  # and whether the reviewer has asked to settle them.
    last_mute: str | None = None  # While making it is the last thing that was done.

    def offer(self) -> Lookalikes | None:
        if self.last_judged is None:
            return None
        try:
            offers = self.services.offers
            found = offers.get(self.session_id, self.last_judged, None, (), _LISTED_LOOKALIKES)
        except InvalidInputError:  # Its verdict has been taken back.
            return None
        return found if found.total else None

    def item(self, offer: Lookalikes | None) -> Item | None:
        self.is_checking &= bool(offer and offer.checks)
        if offer and self.is_checking:
            return offer.checks[0]
        with self.services.live.open(self.session_id) as live:
            return next(iter(next_rows(live, 1).items), None)

    def press(self, key: str, item: Item | None, offer: Lookalikes | None) -> str:
        """Return what to tell the reviewer."""
        mute, self.last_mute = self.last_mute, None
        if key == "u":
            return self._unmute(mute) if mute else self._undo()
        if key == "a":
            return self._settle(offer) if offer else "There are no look-alikes on offer."
        if key == "m":
            return self._mute(item) if item else ""
        return self._label(item, _LABELS[key]) if item else ""

    def _label(self, item: Item, label: Label) -> str:
        verdict = Verdict(row_id=item.row_id, label=label, expected=None)
        self.services.labelling.record(self.session_id, [verdict])
        if not self.is_checking:
            self.last_judged = None if label == "skip" else item.row_id
        return f"Row {item.row_id}: {label.replace('_', ' ')}."

    def _settle(self, offer: Lookalikes) -> str:
        if offer.offer is None or self.last_judged is None:
            self.is_checking = not self.is_checking
            return "Check this look-alike first." * self.is_checking
        accepted = self.services.offers.accept(
            self.session_id, NOBODY, row_id=self.last_judged, token=offer.offer, reviewer=None
        )
        self.last_judged = None
        label = str(accepted.label).replace("_", " ")
        return f"{count_of(accepted.row_count, 'look-alike')}: {label}."

    def _mute(self, item: Item) -> str:
        """Ask which column's value to mute."""
        suggested = item.reasons[0].column if item.reasons else next(iter(item.values))
        column = click.prompt("Mute the rows with this row's value in which column", suggested)
        if column not in item.values:
            return f"There is no column {column!r}, so nothing was muted."
        where = [Clause(column, "eq", msgspec.to_builtins(item.values[column]))]
        mute = self.services.mutes.create(self.session_id, NOBODY, where=where)
        self.last_mute = mute.id
        value = shown(item.values[column])
        return f"Muted {count_of(mute.row_count, 'row')} where {column} is {value}."

    def _unmute(self, mute_id: str) -> str:
        self.services.mutes.delete(self.session_id, mute_id)
        return "Took back the mute."

    def _undo(self) -> str:
        restored = self.services.labelling.undo(self.session_id, None).restored
        if len(restored) == 1:
            return f"Took back the label of row {restored[0].row_id}."
        return f"Took back {count_of(len(restored), 'label')}."


def _read_key() -> str:
    """Keys may also be piped in, and their end quits."""
    while True:
        try:
            key = click.getchar() if sys.stdin.isatty() else sys.stdin.read(1)
        except (EOFError, KeyboardInterrupt):
            key = ""
        if (key := key.lower() or "q") in KEYS:
            return key
