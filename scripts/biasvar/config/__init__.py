"""The config's schema: the one source of keys, defaults and limits."""
