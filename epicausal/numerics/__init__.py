"""Statistics on plain arrays that both the causal model and the forecasts use."""
