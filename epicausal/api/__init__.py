"""The library: joins the layers, and holds the result objects and their storage."""
