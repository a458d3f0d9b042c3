"""A fit with its errors: the textbook tables, influence, and tests of equations."""
