"""Columns to a numeric matrix, fitted once and applied unchanged to new rows."""

from oddsift_core.features.feature_map import NOTHING_VARIES, FeatureMap

__all__ = ["NOTHING_VARIES", "FeatureMap"]
