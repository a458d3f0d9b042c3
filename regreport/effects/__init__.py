"""Average predictions, and the differences between them."""
