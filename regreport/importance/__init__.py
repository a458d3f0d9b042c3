"""Which variables matter: verdicts, shares of R², and what survives the removal of rows."""
