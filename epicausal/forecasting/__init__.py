"""Streaming forecasts, shift flags and their scores, on arrays."""
