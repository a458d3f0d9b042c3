"""Sentences, figures and pages. This layer computes no statistics."""
