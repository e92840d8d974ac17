"""Programme evaluation: designs for a policy that moves the level of a series. Start at `evaluate.py`."""
