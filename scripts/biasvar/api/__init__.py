"""The workflow's stages as Python functions that return xarray Datasets."""
