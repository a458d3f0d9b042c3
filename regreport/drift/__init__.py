"""How far new data, and the fit to it, have moved from a baseline."""
