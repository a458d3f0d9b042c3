"""The saved-model format: versioned JSON, with no pickle and no data rows."""
