"""What the Snakefile needs: the jobs, and which of them are stale."""
