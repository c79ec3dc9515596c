"""Columns to a numeric matrix, fitted once and repeatable on new rows."""

from oddsift_core.features.feature_map import NOTHING_VARIES, FeatureMap, count_duplicates

__all__ = ["NOTHING_VARIES", "FeatureMap", "count_duplicates"]
