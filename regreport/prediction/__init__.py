"""Predictions for new rows, with their intervals."""
