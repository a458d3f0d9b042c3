"""One module per kind of source. Each finds the column names and supplies raw chunks."""
