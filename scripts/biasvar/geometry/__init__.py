"""The geometry of the curse of dimensionality (ESL 2.5)."""
