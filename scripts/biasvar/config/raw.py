"""The type of a config's values before they are checked."""

from typing import Any

type Raw = Any  # from YAML, or whatever a caller in Python gives in its place
