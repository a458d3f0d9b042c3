"""One model for each value of a column, and the tests of whether their effects differ."""
