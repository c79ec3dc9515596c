"""The short text by which a ticket names a row, or a whole offer of look-alikes."""

import re

Target = int | str  # A row, or an offer's token.


def reference_for(session_id: str, row: int) -> str:
    return f"{_prefix(session_id)}{row + 1}"


def offer_reference(session_id: str, token: str) -> str:
    return f"{_prefix(session_id)}x{token}"


def targets_named(text: str, session_id: str) -> list[Target]:
    """Return what the text refers to in this session."""
    pattern = rf"{_prefix(session_id)}(x[0-9a-f]{{20}}|[1-9][0-9]{{0,9}}(?![0-9]))"
    found = dict.fromkeys(re.findall(pattern, text.lower()))
    return [each[1:] if each.startswith("x") else int(each) - 1 for each in found]


def _prefix(session_id: str) -> str:
    return f"oddsift-{session_id[-8:]}-"
