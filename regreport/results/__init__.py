"""Typed values: all that an output may read. They hold no rows, and compute no statistics."""
