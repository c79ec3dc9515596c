"""Anomaly ranking that learns from a reviewer. No HTTP and no storage."""
