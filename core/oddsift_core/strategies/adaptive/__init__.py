"""The default strategy: the paper's weights over regions, with a Bayesian learner.

`views` looks at a row in three ways, `partitions` and `signals` describe it, `learner` updates
the `prior` belief about the weights, and `strategy` joins them. docs/ranking.md gives the reasons.
"""

from oddsift_core.strategies.adaptive.strategy import Adaptive

__all__ = ["Adaptive"]
