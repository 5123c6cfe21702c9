"""What the `biasvar` command does."""
