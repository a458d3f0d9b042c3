"""A formula's text becomes a tree of terms, which holds only allowed operations."""
