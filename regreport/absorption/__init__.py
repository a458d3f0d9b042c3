"""An effect for each level of a few factors, taken out of every column and so never made into dummies."""
