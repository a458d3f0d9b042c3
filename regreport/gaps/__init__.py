"""Multiple imputation of gaps in predictors, and the pooling of the fits that follow."""
