"""Raw chunks become typed rows, with an account of what was dropped."""
