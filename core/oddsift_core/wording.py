"""Values as a sentence should show them."""

from typing import Any


def number(value: float) -> str:
    """About four significant digits, and all of a whole number's."""
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.3g}"
    if abs(value) >= 1000 or value == int(value):
        return f"{value:,.0f}"
    return f"{float(f'{value:.4g}'):,.10g}"


def shown(value: Any) -> str:
    if value is None:
        return "empty"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return number(value)
    return f"“{text[:59] + '…' if len(text := str(value)) > 60 else text}”"


def count_of(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
