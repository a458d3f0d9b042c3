"""Results as sentences. Backticks mark a name, and each output shows them its own way."""
