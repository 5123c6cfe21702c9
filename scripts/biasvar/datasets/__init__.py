"""A dataset: its points, and the errors and maps of the estimators fitted to it."""
