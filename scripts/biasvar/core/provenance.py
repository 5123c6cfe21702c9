"""What a stored result says about how it was made."""

import json
from dataclasses import dataclass
from typing import Any

__version__ = "0.4.0.dev0"


@dataclass(frozen=True)
class Provenance:
    seed: int | None
    config: dict[str, Any]  # as JSON holds it
    versions: dict[str, str]

    @property
    def attrs(self) -> dict[str, str | int]:
        return ({} if self.seed is None else {"seed": self.seed}) | {
            "config": json.dumps(self.config, sort_keys=True, ensure_ascii=False),
            "versions": json.dumps({"biasvar": __version__} | self.versions),
        }
