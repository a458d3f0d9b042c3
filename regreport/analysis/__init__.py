"""Every result for one model, computed on first use. There is one class for each kind of model."""
