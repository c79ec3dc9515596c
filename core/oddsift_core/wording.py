"""Values as a sentence should show them."""

import math
from datetime import timedelta
from typing import Any


def rounded_beside(value: float, other: float) -> float:
    """Keep four significant digits, or as many as show how far the value is from the other."""
    gap = abs(value / 2 - other / 2)
    digits = 1 + math.ceil(math.log10(abs(value)) - math.log10(gap)) if value and gap else 15
    return float(f"{value:.{min(max(digits, 4), 15)}g}")


def shown(value: Any) -> str:
    if value is None:
        return "empty"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.12g}"
    return f"“{text[:59] + '…' if len(text := str(value)) > 60 else text}”"


def count_of(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def spell_of(length: timedelta) -> str:
    """Say a length of time in the largest unit that it has at least two of."""
    seconds = length.total_seconds()
    units = {"day": 86_400, "hour": 3_600, "minute": 60}
    unit, size = next((each for each in units.items() if seconds >= 2 * each[1]), ("second", 1))
    return count_of(round(seconds / size), unit)
