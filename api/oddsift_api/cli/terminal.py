"""Showing users' text in a terminal, where it must stay text."""

import re
import sys
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(value: Any) -> str:
    """Take out the characters that would steer the terminal."""
    return _CONTROLS.sub(" ", "" if value is None else str(value))


def plain(value: Any, style: str = "") -> Text:
    """Unlike a string, Text is never read as markup."""
    return Text(printable(value), style)


def print_table(titles: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for title in titles:
        table.add_column(plain(title), overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    if rows:
        # A pipe has no width to fit, and folded words could not be searched.
        Console(width=None if sys.stdout.isatty() else 10_000).print(table)
