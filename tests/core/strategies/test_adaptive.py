import numpy as np
from scipy.stats import norm

from oddsift_core import storable
from oddsift_core.evaluation.simulation import simulate
from oddsift_core.model.settings import ModelSettings
from oddsift_core.numeric.jit import offsets_of
from oddsift_core.ranking import Ranking
from oddsift_core.review import Review
from oddsift_core.strategies.adaptive import learner
from tests.support.tables import cloud, table_of


def test_the_learner_equals_filtering_with_a_literal_covariance_matrix():
    rng, offsets = np.random.default_rng(0), offsets_of([3, 4, 5])
    regions = rng.integers(0, 3, (60, 3)).astype(np.uint8)
    numbers = rng.normal(size=(60, 2)).astype(np.float32)
    answers = rng.choice([-1, 1], 60).astype(np.int8)
    mean, variances = (
        rng.normal(size=14).astype(np.float32),
        rng.uniform(1, 3, 14).astype(np.float32),
    )
    belief = learner.start(mean, variances, 3, 2)
    belief = learner.learn(belief, offsets, regions, numbers, answers)

    covariance = np.diag(variances).astype(float)
    for row, y in enumerate(answers):
        x = np.concatenate([np.isin(np.arange(12), regions[row] + offsets[:-1]), numbers[row]])
        spread = np.sqrt(1 + x @ covariance @ x)
        margin = y * (mean @ x) / spread
        ratio, towards = norm.pdf(margin) / norm.cdf(margin), covariance @ x / spread
        mean = mean + y * ratio * towards
        covariance -= ratio * (ratio + margin) * np.outer(towards, towards)
    np.testing.assert_allclose(learner.means(belief, offsets), mean, atol=1e-3)


def test_after_thousands_of_labels_it_still_learns_and_its_state_is_no_larger():
    frame = cloud(6000)
    truth = ((frame["x0"] > 1) & (frame["x1"] > 0.5)).to_numpy()
    ranking = Ranking.build(table_of(frame), ModelSettings.of(context=0))
    strategy, rows = ranking.model.strategy, ranking.parts[0].encoded
    answers = np.where(truth, 1, -1).astype(np.int8)
    early, late = (strategy.learn(strategy.start(), rows[:n], answers[:n]) for n in (128, 5000))
    assert len(storable.dump(late)) <= len(storable.dump(early))
    best = np.argsort(-strategy.scorer(late).scores(rows[5000:]))[: truth[5000:].sum()]
    assert truth[5000:][best].mean() > 0.85


def test_staying_in_context_at_least_halves_the_effort():
    frame = cloud(2000, 3)
    table, truth = table_of(frame), (frame["x0"] > 2.4).to_numpy()
    staying, roaming = (
        simulate(table, truth, ModelSettings.of(context=context), 100).figures()
        for context in (1, 0)
    )
    assert staying["effort"] < roaming["effort"] / 2
    assert staying["recall"] == roaming["recall"] == 1


def test_a_broken_relation_comes_first_though_each_value_is_ordinary():
    frame = cloud(2000)
    frame = frame.with_columns(x1=frame["x0"] + frame["x1"] / 20)
    frame[7, "x0"], frame[7, "x1"] = 1.5, -1.5
    assert 7 in [row for row, _ in Review(Ranking.build(table_of(frame))).top(3)]


def test_a_row_takes_at_most_256_bytes_however_wide():
    small, large = (
        len(storable.dump(Ranking.build(table_of(cloud(rows, 120))).parts)) for rows in (500, 1500)
    )
    assert (large - small) / 1000 <= 256


def test_probes_alternate_with_the_oddest_rows_from_eight_misses_until_a_hit():
    review, is_probe = Review(Ranking.build(table_of(cloud(600)))), []
    for turn in range(16):
        [row] = review.next_rows().tolist()
        is_probe.append(row in review.probe)
        review.label(row, turn == 12)
    assert np.flatnonzero(is_probe).tolist() == [8, 10, 12]
