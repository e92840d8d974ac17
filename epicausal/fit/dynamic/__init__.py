"""The dynamic model: all of a study's equations, and the graph that they make."""
