"""Regions that adopt at different times, against those that have not."""
