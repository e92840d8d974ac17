"""Simulated data, each with its truth."""
