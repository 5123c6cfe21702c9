"""One module for each family of estimators."""
