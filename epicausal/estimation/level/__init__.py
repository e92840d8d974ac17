"""An estimate by a level design."""
