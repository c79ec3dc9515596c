"""The checks that every strategy passes."""

from functools import cache

import numpy as np
import pytest

from oddsift_core import storable
from oddsift_core.evaluation.demo import heat_pump_table
from oddsift_core.evaluation.metrics import discovery
from oddsift_core.evaluation.simulation import answer
from oddsift_core.model.settings import ModelSettings
from oddsift_core.ranking import Ranking
from oddsift_core.review import Review
from oddsift_core.strategies import STRATEGIES
from tests.support.tables import table_of

pytestmark = pytest.mark.parametrize("strategy", STRATEGIES)
FRAME, KINDS = heat_pump_table()
TRUTH = np.array(KINDS) == "compressor_fault"
TABLE = table_of(FRAME)


@cache
def built(strategy, seed=0):
    return Ranking.build(TABLE, ModelSettings.of(strategy=strategy, seed=seed))


def served(ranking, budget=20):
    return answer(Review(ranking), TRUTH, budget)


def test_the_seed_alone_decides_the_order(strategy):
    again = built.__wrapped__(strategy)
    assert storable.dump(again) == storable.dump(built(strategy))
    assert served(again) == served(built(strategy)) != served(built(strategy, 1))


def test_model_and_weights_survive_storage(strategy):
    review = Review(built(strategy))
    answer(review, TRUTH, 15)
    restored = Review(storable.load(storable.dump(built(strategy))))
    restored.apply(review.ledger.decisions, storable.load(storable.dump(review.weights)))
    assert answer(restored, TRUTH, 15) == answer(review, TRUTH, 15)


def test_a_replay_gives_the_same_weights_bit_for_bit(strategy):
    review = Review(built(strategy))
    answer(review, TRUTH, 270)
    np.testing.assert_equal(review.replayed_weights(), review.weights)


def test_a_row_is_encoded_the_same_alone_as_in_its_table(strategy):
    ranking = built(strategy)
    for row in (0, 17, 4999):
        alone = ranking.model.encode(TABLE.frame[row]).encoded
        np.testing.assert_equal(vars(alone), vars(ranking.parts[0].encoded[[row]]))


def test_it_finds_the_faults_behind_the_harmless_extremes(strategy):
    found = discovery(TRUTH[served(built(strategy), 100)], TRUTH.sum())
    assert found > (0.4 if strategy == "unsupervised" else 0.85)


def test_it_works_over_http(strategy, embedded):
    session = embedded.start(FRAME, strategy=strategy)
    over_http = embedded.review(session, 20, lambda row_id: TRUTH[int(row_id) - 1])
    assert [int(row_id) - 1 for row_id in over_http] == served(built(strategy))
