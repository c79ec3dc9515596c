"""The short text by which a ticket names a row."""

import re


def reference_for(session_id: str, row: int) -> str:
    return f"{_prefix(session_id)}{row + 1}"


def rows_named(text: str, session_id: str) -> list[int]:
    """Return the session's rows that the text refers to."""
    found = re.findall(rf"{_prefix(session_id)}([1-9][0-9]{{0,9}})(?![0-9])", text, re.IGNORECASE)
    return [int(number) - 1 for number in dict.fromkeys(found)]


def _prefix(session_id: str) -> str:
    return f"oddsift-{session_id[-8:]}-"
