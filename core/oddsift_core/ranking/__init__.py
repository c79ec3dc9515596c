"""A model with its rows: sorting them into cases, and finding the best."""

from oddsift_core.ranking.ranking import Ranking

__all__ = ["Ranking"]
