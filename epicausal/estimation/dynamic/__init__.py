"""An estimate by the dynamic model."""
