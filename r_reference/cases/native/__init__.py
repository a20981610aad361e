"""Cases for the estimators that studies run."""
