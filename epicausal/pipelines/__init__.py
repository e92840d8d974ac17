"""The steps of each job, from the user's data to its result."""
