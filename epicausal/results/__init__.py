"""The result objects, and their storage."""
