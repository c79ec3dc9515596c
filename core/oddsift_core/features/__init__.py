"""Columns to a numeric matrix, fitted once and applied unchanged to new rows."""

from oddsift_core.features.feature_map import NOTHING_VARIES, FeatureMap
from oddsift_core.features.fingerprints import count_duplicates

__all__ = ["NOTHING_VARIES", "FeatureMap", "count_duplicates"]
