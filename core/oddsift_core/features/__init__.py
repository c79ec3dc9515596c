"""Columns to a numeric matrix, fitted once and repeatable on new rows."""

from oddsift_core.features.feature_map import FeatureMap, require_variation

__all__ = ["FeatureMap", "require_variation"]
