"""Files and frames in, one validated panel out.

A panel is an xarray Dataset with the dimensions (region, time). Regions are sorted text, time is a complete regular
grid of dates or whole numbers, and every variable is float64 with NaN for what is missing.
"""

from epicausal.panel.log import notes

__all__ = ["notes"]
