"""A regression gate for CI: fail when a model's numbers or conclusions change, and only then."""
