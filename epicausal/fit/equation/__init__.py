"""One equation of the dynamic model, by penalised Gauss-Newton steps."""
