"""An independent refit: formulaic builds the design from the rows, and statsmodels fits it."""
