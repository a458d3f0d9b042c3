"""One module to a section of the scorecard. Each has a `main` that prints its table."""
