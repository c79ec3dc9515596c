import numpy as np
import sklearn.ensemble

from oddsift_core.detectors.isolation_forest import IsolationForest
from oddsift_core.regions.trees import Trees


def test_scores_match_scikit_learn_on_the_same_trees():
    features = np.random.default_rng(0).standard_t(3, size=(2000, 5)).astype(np.float32)
    reference = sklearn.ensemble.IsolationForest(random_state=0).fit(features)
    forest = IsolationForest.of(Trees.from_sklearn([tree.tree_ for tree in reference.estimators_]))
    np.testing.assert_allclose(
        forest.score(None, features), -reference.score_samples(features), rtol=1e-5
    )
