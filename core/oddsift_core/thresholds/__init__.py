"""What is normal for a column: limits from a fitted distribution, corrected for the rows."""

from oddsift_core.thresholds.choice import DISTRIBUTIONS
from oddsift_core.thresholds.limits import Side
from oddsift_core.thresholds.report import normal_range

__all__ = ["DISTRIBUTIONS", "Side", "normal_range"]
