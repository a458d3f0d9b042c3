"""A file or a frame becomes raw chunks. Each kind of source has one module."""
