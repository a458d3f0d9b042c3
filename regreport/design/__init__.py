"""Terms become a reusable recipe, and the recipe turns rows into blocks of the design matrix."""
