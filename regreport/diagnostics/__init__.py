"""Checks of the model's assumptions."""
