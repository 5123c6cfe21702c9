"""Loading and calling the user's code, and finding out what it depends on."""
