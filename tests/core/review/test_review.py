import pytest

from oddsift_core.errors import InvalidInputError
from oddsift_core.ranking import Ranking
from oddsift_core.review import Review
from tests.support.tables import cloud, table_of


def test_a_label_from_python_is_understood_or_refused():
    review = Review(Ranking.build(table_of(cloud())))
    for row, label in enumerate([1, False, "True Positive"]):
        review.label(row, label)
    assert list(map(review.ledger.label_of, range(3))) == [
        "true_positive",
        "false_positive",
        "true_positive",
    ]
    for row, label in ((5, "maybe"), (5, -1), (-1, "skip"), (300, "skip")):
        with pytest.raises(InvalidInputError):
            review.label(row, label)
