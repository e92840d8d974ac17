"""Periods that are still being reported."""
