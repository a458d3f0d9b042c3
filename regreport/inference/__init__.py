"""Covariances, tests, influence, importance, checks and intervals: values, not sentences."""
