"""Passes over rows: chunks, summaries that merge, and the threads or workers that run them."""
