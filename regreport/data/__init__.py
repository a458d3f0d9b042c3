"""Files and frames become typed blocks of rows, with an account of what was dropped."""
