"""The kinds of standard error. Each is a meat, and one test serves them all."""
