"""Readings over time: recognising them, what each should have been, and their episodes."""
