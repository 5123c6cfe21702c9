"""Figures. They only read stored results."""
