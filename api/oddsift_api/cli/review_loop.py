"""The review loop on a terminal's screen."""

import sys

import click
from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from oddsift_api.cli.terminal import plain
from oddsift_api.errors import NotFoundError
from oddsift_api.services import Services
from oddsift_api.services.review.items import Item
from oddsift_api.services.review.serving import next_rows
from oddsift_api.store.records import DatasetInfo
from oddsift_core.errors import ConflictError
from oddsift_core.review.labels import Label
from oddsift_core.review.verdicts import Verdict
from oddsift_core.wording import count_of, shown

_LABELS: dict[str, Label] = {"t": "true_positive", "f": "false_positive", "s": "skip"}
_ACTIONS = ["true positive", "false positive", "skip", "undo", "quit"]
_KEYS = "   ".join(f"[bold reverse] {action[0]} [/] {action}" for action in _ACTIONS)
_COLOURS = {"favoured": "dark_orange", "suppressed": "dodger_blue1"}
_MOST_RULES = 3


def review_in_terminal(services: Services, session_id: str, dataset: DatasetInfo) -> None:
    """Every key is stored as it is pressed, so nothing is lost however the program ends."""
    console, said = Console(highlight=False), ""
    while True:
        with services.live.open(session_id) as live:
            item = next(iter(next_rows(live, 1).items), None)
        console.clear()
        console.print(_screen(services, session_id, dataset, item, said, console.height))
        key = _read_key()
        if key == "q":
            return
        try:
            if key == "u":
                restored = services.labelling.undo(session_id, None).restored
                said = " ".join(f"Took back the label of row {e.row_id}." for e in restored[:3])
            elif item:
                verdict = Verdict(row_id=item.row_id, label=_LABELS[key], expected=None)
                services.labelling.record(session_id, [verdict])
                said = f"Row {item.row_id}: {_LABELS[key].replace('_', ' ')}."
        except NotFoundError:
            said = "There is nothing to undo."
        except ConflictError:
            said = "Someone else labelled that row meanwhile, and their label stands."


def _read_key() -> str:
    """Keys may also be piped in, and their end quits."""
    while True:
        try:
            key = click.getchar() if sys.stdin.isatty() else sys.stdin.read(1)
        except (EOFError, KeyboardInterrupt):
            key = ""
        if (key := key.lower() or "q") in (*_LABELS, "u", "q"):
            return key


def _screen(
    services: Services,
    session_id: str,
    dataset: DatasetInfo,
    item: Item | None,
    said: str,
    height: int,
) -> Group:
    stats = services.results.progress(session_id)
    progress = f"{stats.found} found in {count_of(stats.reviews, 'review')}"
    if stats.reviews:
        progress += f", {stats.reviews_since_last_hit} since the last hit"
    title = Text.assemble(
        plain(dataset.name, "bold"), plain(f"  {progress}, {stats.remaining:,} left")
    )
    rules = [
        Text.assemble((f"{rule.effect:<11}", _COLOURS[rule.effect]), plain(rule.text))
        for rule in services.insights.rules(session_id)[:_MOST_RULES]
    ]
    body = _row(item, height - len(rules) - 14) if item else [Text("Every row has a label.\n")]
    return Group(title, plain(said, "dim"), *body, *rules, Text(), _KEYS)


def _row(item: Item, room: int) -> list[RenderableType]:
    covers = f"  one label covers {item.row_count:,} rows" * (item.row_count > 1)
    if item.differing_columns:
        covers += f", which differ in {', '.join(item.differing_columns)}"
    typical = {reason.column: reason.typical for reason in item.reasons}
    names = list(dict.fromkeys([*typical, *item.values]))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for title in ("column", "value", "typical"):
        table.add_column(title, no_wrap=True, max_width=50)
    for name in (listed := names[: max(room, 4)]):
        style, usual = ("bold", shown(typical[name])) if name in typical else ("", "")
        table.add_row(plain(name, style), plain(item.values[name], style), plain(usual))
    if more := len(names) - len(listed):
        table.add_row(plain(f"and {more} more", "dim"))
    heading = Text.assemble(plain(f"Row {item.row_id}", "bold"), plain(covers, "dim"))
    return [heading, *(plain(f"• {reason.text}") for reason in item.reasons), table]
