"""Programme evaluation: designs for a policy that moves the level of a series. Start at `evaluate.py`.

one series       pooling, series, baseline, courses, controls, noise
imputation       imputation, first_stage, influence, cluster_errors, trends
one region       synthetic
regression       system, links, local, encoded
"""
