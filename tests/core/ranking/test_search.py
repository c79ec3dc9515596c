import numpy as np
import pytest

from oddsift_core.model.settings import ModelSettings
from oddsift_core.ranking import Ranking, search
from oddsift_core.review import Review
from tests.support.tables import cloud, table_of


@pytest.mark.parametrize("strategy", ["adaptive", "omd-clustering"])
def test_the_search_nearly_always_finds_the_best_row_from_a_fraction_of_them(strategy):
    frame = cloud(120_000, 6)
    ranking = Ranking.build(table_of(frame), ModelSettings.of(strategy=strategy))
    [part], review, agreed = ranking.parts, Review(ranking), []
    closed = np.zeros(len(ranking), bool)
    for row in np.flatnonzero((frame["x0"] - 1).abs() + frame["x1"].abs() < 0.2)[:5].tolist():
        review.label(row, "true_positive")  # Inside the cloud, far from the oddest rows.
        closed[row] = True
    for step in range(60):
        [(row, score)] = review.top()
        assert not closed[row]
        agreed.append(score == review.scorer.scores(part.encoded)[~closed].max())
        review.label(row, "true_positive" if step % 3 else "false_positive")
        closed[row] = True
    assert np.mean(agreed) >= 0.9
    assert len(part.index.search(review.scorer, part.encoded, closed)[0]) < len(ranking) / 6


def test_the_search_serves_every_row_once_even_when_few_are_left(monkeypatch):
    monkeypatch.setattr(search, "FULL_SCAN", 10)
    review, served = Review(Ranking.build(table_of(cloud(150)))), []
    while top := review.top(7):
        for row, _ in top:
            review.label(row, "false_positive")
            served.append(row)
    assert sorted(served) == list(range(150))
