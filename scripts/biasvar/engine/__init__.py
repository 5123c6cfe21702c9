"""Fitting families to problems: blocks of replicates, their summaries, cross-validation."""
