"""Unsupervised scores, one family a file."""

from oddsift_core.detectors.base import Detector
from oddsift_core.detectors.distance import Distance
from oddsift_core.detectors.extremes import Extremes
from oddsift_core.detectors.isolation_forest import IsolationForest
from oddsift_core.detectors.own_score import OwnScore
from oddsift_core.detectors.time_series import TimeSeries

DETECTORS: dict[str, type[Detector]] = {
    "isolation-forest": IsolationForest,
    "extreme-values": Extremes,
    "distance": Distance,
    "time-series": TimeSeries,
    "column": OwnScore,
}
AUTO = "auto"  # The time-series detector for readings, and otherwise the forest.
