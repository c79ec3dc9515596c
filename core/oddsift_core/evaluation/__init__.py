"""Measuring a review against known labels, and the demo's table."""
