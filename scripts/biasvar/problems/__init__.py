"""Where training sets and test points come from."""
