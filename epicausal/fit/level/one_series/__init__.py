"""One series against its own past, and against control series."""
