"""One job of the workflow, as the planner sees it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from biasvar.core.digests import plain
from biasvar.pipeline.memory import BASE_MB
from biasvar.pipeline.stamp import STATE
from biasvar.planning.fingerprint import Code, Fingerprints

TEMPLATES = Path(__file__).parents[1] / "report" / "templates"


@dataclass(eq=False)
class Job:
    rule: str
    name: str
    script: str
    inputs: list[str]
    outputs: list[str]
    settings: Any
    code: Code
    seconds: float = 1
    memory_mb: int = BASE_MB
    threads: int = 1
    result_bytes: int = 0  # of its first output, for the jobs that load it

    @property
    def title(self) -> str:
        return f"{self.rule} {self.name}"

    @property
    def minutes(self) -> int:
        """A time limit of ten times the estimate, and more for starting up."""
        return math.ceil(10 + self.seconds / 6)

    @cached_property
    def stamp(self) -> Path:
        return STATE / self.rule / f"{self.name}.json"

    @cached_property
    def description(self) -> dict[str, Any]:
        """All that the outputs are known to depend on, besides the inputs' contents."""
        return {
            "inputs": self.inputs,
            "outputs": self.outputs,
            "settings": plain(self.settings),
            "code": self.code.description,
        }


def order_path(rule: str, name: str) -> Path:
    return STATE / rule / f"{name}.order"


@dataclass(frozen=True)
class Needs:
    """What a job uses besides the modules that its script imports."""

    references: tuple[str, ...] = ()  # to the user's code
    files: tuple[str, ...] = ()  # of the user's
    modules: tuple[str, ...] = ()  # dotted names in biasvar
    with_templates: bool = False
    messages: tuple[tuple[str, tuple[str, ...]], ...] = ()  # languages, each with its sections


class JobMaker:
    """`outputs(rule, name)` gives the files that a rule makes for a name."""

    def __init__(self, scripts: Path, outputs: Callable[[str, str], list[str]]) -> None:
        self.outputs, self._scripts, self._fingerprints = outputs, scripts, Fingerprints()
        self._script_code = cache(self._fingerprints.of_script)
        self.code = cache(self._code)

    def job(
        self, rule: str, name: str, inputs: list[str], settings: object, needs: Needs | None = None
    ) -> Job:
        """Of a rule whose script has its name."""
        code = self.code(rule, needs or Needs())
        return Job(rule, name, rule, inputs, self.outputs(rule, name), settings, code)

    def _code(self, script: str, needs: Needs) -> Code:
        code = self._script_code(self._scripts / f"{script}.py")
        code |= self._fingerprints.of_modules(set(needs.modules))
        code |= self._fingerprints.of_references(set(needs.references), Path.cwd())
        code |= self._fingerprints.of_files(needs.files)
        for language, sections in needs.messages:
            code |= self._fingerprints.of_messages(language, sections)
        return code | self._fingerprints.of_templates(TEMPLATES) if needs.with_templates else code
