"""Coefficients and noise variance. This layer has never heard of a p-value."""
