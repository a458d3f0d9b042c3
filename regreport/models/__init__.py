"""Models as the user meets them: immutable values whose tables are computed on first use."""
