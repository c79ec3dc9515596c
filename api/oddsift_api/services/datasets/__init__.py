"""Storing tables, and reading their rows back."""
