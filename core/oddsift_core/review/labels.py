"""The three labels, and the words that people use for them."""

import re
from collections.abc import Sequence
from typing import Literal, get_args

import polars as pl

from oddsift_core.errors import InvalidInputError

Label = Literal["true_positive", "false_positive", "skip"]
LABELS: tuple[Label, ...] = get_args(Label)
ANSWERS: dict[Label | None, int] = {"true_positive": 1, "false_positive": -1}
_WORDS: dict[Label, str] = {
    "true_positive": "true_positive tp 1 true yes anomaly anomalous outlier abnormal fraud",
    "false_positive": "false_positive fp 0 false no nominal normal inlier ok benign",
    "skip": "skip",
}
_LABEL_OF = {word: label for label, words in _WORDS.items() for word in words.split()}
_BOOLEANS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def plain_word(word: str) -> str:
    """Make "False Positive" and "false-positive" the same."""
    return re.sub(r"(?<=\w)[\s_-]+", "_", word.strip().casefold())


def label_for(word: object) -> Label:
    """Understand the usual words for a label, and also 1, 0, True and False."""
    if label := _LABEL_OF.get(_comparable(str(word))):
        return label
    raise InvalidInputError(
        f"{word!r} is not a known label. Write true_positive and false_positive, or 1 and 0."
    )


def means_normal(word: str) -> bool:
    return _LABEL_OF.get(_comparable(word)) == "false_positive"


def labels_in(column: pl.Series, positive: Sequence[str] = ()) -> list[Label | None]:
    """Read a column of known labels. With `positive`, every other value is a false positive."""
    words = column.cast(pl.String)
    distinct: list[str] = words.drop_nulls().unique(maintain_order=True).to_list()
    meanings = (
        _split(column.name, distinct, positive) if positive else _usual(column.name, distinct)
    )
    return [meanings.get(word) for word in words.to_list()]


def _usual(name: str, words: list[str]) -> dict[str, Label]:
    try:
        return {word: label_for(word) for word in words}
    except InvalidInputError as error:
        raise InvalidInputError(
            f"In column {name!r}, {error} Or name the positive values."
        ) from error


def _split(name: str, words: list[str], positive: Sequence[str]) -> dict[str, Label]:
    present = set(map(_comparable, words))
    for value in positive:
        if _comparable(value) not in present:
            some = ", ".join(map(repr, words[:20])) or "no values"
            raise InvalidInputError(
                f"The positive value {value!r} is nowhere in column {name!r}, which has {some}."
            )
    wanted = set(map(_comparable, positive))
    return {
        word: "true_positive" if _comparable(word) in wanted else "false_positive" for word in words
    }


def _comparable(word: str) -> str:
    """Spell a value one way. The table reader turns yes into true, and 1.0 into 1."""
    word = re.sub(r"^\+?(-?\d+)(?:[.,]0*|[.,](\d*?[1-9])0*)$", r"\1.\2", plain_word(word))
    return _BOOLEANS.get(word, word.removesuffix("."))
