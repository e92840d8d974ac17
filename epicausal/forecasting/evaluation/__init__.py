"""Scores, and forecasts from past origins."""
