"""All that a reader sees in words: one catalogue for each language, and what fills it in."""
