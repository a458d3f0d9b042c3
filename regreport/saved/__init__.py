"""The saved-model format: versioned JSON, with no pickle and no data rows."""

from regreport.saved.document import damaged, dumps, read
from regreport.saved.rule import restore
from regreport.saved.values import plain, revive

__all__ = ["damaged", "dumps", "plain", "read", "restore", "revive"]
