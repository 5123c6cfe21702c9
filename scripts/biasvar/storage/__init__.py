"""Results as xarray Datasets, their files, and what they hold."""
