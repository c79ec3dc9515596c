"""Categories of any number: how rare each is, and which it is."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oddsift_core.features.base import Columns, Feature, Values, Vocabulary
from oddsift_core.numeric.jit import Matrix
from oddsift_core.storable import storable

_RARE_SHARE = 0.05
_RARE_RATIO = 4  # Against the category of the median row.
_OWN_COLUMNS = 6
_GOLDEN_ANGLE = 2.399963


def rarities(counts: NDArray[Any]) -> Values:
    """Return how rare each category is, and last how rare a new one would be.

    Rarity is the surprise of landing in a category at most this common, so a thousand vendors
    with one invoice each are not rare. Ordinary categories all get exactly 0.
    """
    rows, ascending = counts.sum(), np.sort(counts)
    rows_up_to = np.cumsum(ascending)
    tails = rows_up_to[np.searchsorted(ascending, counts, "right") - 1]
    usual = ascending[np.searchsorted(rows_up_to, rows / 2)]
    unseen = (counts == 1).sum() / 2 + 0.25
    # A category that a table could hold but did not, such as an hour, counts as new.
    tails = np.append(np.where(counts > 0, tails, unseen), unseen)
    surprise = np.log(max(_RARE_SHARE * rows, 2) / tails).clip(0)
    return np.where(np.append(counts, 0) * _RARE_RATIO <= usual, surprise, 0.0)


@storable
class Category:
    features: list[Feature]
    vocabulary: Vocabulary
    table: Matrix  # A row of features per category, and last one for a new category.

    @classmethod
    def fit(cls, vocabulary: Vocabulary) -> Self:
        counts, codes = vocabulary.counts, np.arange(len(vocabulary.counts) + 1)
        common = np.flatnonzero(counts[:_OWN_COLUMNS] >= _RARE_SHARE * counts.sum())
        levels = [codes == code for code in (common[:1] if len(counts) == 2 else common)]
        if len(counts) > len(common) + 1:
            # On a circle every category has a place of its own, and none is at an extreme.
            levels += [np.cos(_GOLDEN_ANGLE * codes), np.sin(_GOLDEN_ANGLE * codes)]
        name = vocabulary.column
        features = [Feature("rare", name, True), *[Feature("level", name, False)] * len(levels)]
        table = np.column_stack([rarities(counts), *levels]).astype(np.float32)
        return cls(features, vocabulary, table)

    def transform(self, columns: Columns) -> Matrix:
        return self.table[self.vocabulary.codes(columns)]
