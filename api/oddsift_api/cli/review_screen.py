"""What the terminal review shows."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from oddsift_api.cli.terminal import plain
from oddsift_api.services import Services
from oddsift_api.services.review.items import Item
from oddsift_api.services.review.lookalikes import Lookalikes
from oddsift_api.store.records import DatasetInfo
from oddsift_core.wording import count_of, shown

KEYS = {
    "t": "true positive",
    "f": "false positive",
    "s": "skip",
    "a": "look-alikes",
    "m": "mute",
    "u": "undo",
    "q": "quit",
}
_HELP = "  ".join(f"[bold reverse] {key} [/] {action}" for key, action in KEYS.items())
_COLOURS = {"favoured": "dark_orange", "suppressed": "dodger_blue1"}
_MOST_RULES = 3


def screen(
    services: Services,
    session_id: str,
    dataset: DatasetInfo,
    item: Item | None,
    offer: Lookalikes | None,
    said: str,
    height: int,
) -> Group:
    stats = services.results.progress(session_id)
    progress = f"{stats.found} found in {count_of(stats.reviews, 'review')}"
    if stats.reviews:
        progress += f", {count_of(stats.findings, 'finding')}"
    if stats.findings:
        progress += f", none new for {count_of(stats.decisions_since_last_finding, 'decision')}"
    title = Text.assemble(
        plain(dataset.name, "bold"), plain(f"  {progress}, {stats.remaining:,} left")
    )
    rules = [
        Text.assemble((f"{rule.effect:<11}", _COLOURS[rule.effect]), plain(rule.text))
        for rule in services.insights.rules(session_id)[:_MOST_RULES]
    ]
    body = (
        _row(item, height - len(rules) - 16)
        if item
        else [Text("Every row has a label, or is muted.\n")]
    )
    return Group(title, plain(said, "dim"), *_offer(offer), *body, *rules, Text(), _HELP)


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


def _offer(offer: Lookalikes | None) -> list[RenderableType]:
    if offer is None:
        return []
    action = "to check one of them" if offer.checks else "to give them all the same label"
    rows = ", ".join(offer.row_ids) + ", …" * (offer.total > len(offer.row_ids))
    summary = f"{count_of(offer.total, 'look-alike')} ({rows}): {offer.rule}."
    return [plain(f"{summary} Press a {action}.", "green"), Text()]
