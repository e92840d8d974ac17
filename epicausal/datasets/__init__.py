"""The catalogue of named data sets, and their download."""
