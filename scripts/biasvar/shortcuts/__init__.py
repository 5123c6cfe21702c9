"""What one family allows on one kind of problem: exact values, and ways to skip fits."""
