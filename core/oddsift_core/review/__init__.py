"""The review loop, and the log of labels behind it."""

from oddsift_core.review.loop import Review

__all__ = ["Review"]
