"""The search for lags, parents and their causal order. Every fit that it compares comes from `fit.svar`."""
