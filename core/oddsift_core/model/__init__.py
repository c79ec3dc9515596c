"""Fitting features, a detector and a strategy to a table, as one model."""
