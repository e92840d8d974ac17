"""Steps on (region, period) arrays."""
