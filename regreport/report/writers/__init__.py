"""One module to a format. Each draws any `Document`."""
