"""The command line. It imports nothing heavy until a command runs."""

from regreport.cli.commands import app, main

__all__ = ["app", "main"]
