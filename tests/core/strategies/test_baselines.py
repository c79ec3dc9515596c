import numpy as np
import polars as pl
import pytest

from oddsift_core.evaluation.simulation import answer
from oddsift_core.model.settings import ModelSettings
from oddsift_core.ranking import Ranking
from oddsift_core.review import Review
from tests.support.tables import cloud, table_of


def review_of(frame, strategy):
    settings = ModelSettings.of(strategy=strategy, group_duplicates=False)
    return Review(Ranking.build(table_of(frame), settings))


def test_omd_does_not_take_a_block_of_copies_for_isolated():
    copies = pl.DataFrame({name: [6.0] * 800 for name in cloud().columns})
    review = review_of(pl.concat([cloud(1200), copies]), "omd")
    assert max(row for row, _ in review.top(100)) < 1200


def test_ojranks_weights_keep_unit_length():
    review = review_of(frame := cloud(1000), "ojrank")
    answer(review, (frame["x0"] > 1.5).to_numpy(), 40)
    assert np.linalg.norm(review.weights["leaves"]) == pytest.approx(1, abs=1e-3)
    assert np.ptp(review.weights["leaves"]) > 0.01
