"""Trying the user's code and tables before any job starts.

It happens in one other process, which keeps their code and large tables out of Snakemake's.
"""

import gc
import json
import pickle
import subprocess
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from biasvar.core.digests import digest
from biasvar.core.dotted import resolve
from biasvar.core.errors import BiasvarError
from biasvar.pipeline.runner import child_command, child_environment
from biasvar.pipeline.stamp import STATE, write_whole

REMEMBERED = STATE / "trials.json"


class Trial(NamedTuple):
    where: str  # the config key, for messages
    function: str  # its dotted name; it returns something that JSON can hold
    arguments: tuple[object, ...]
    # With the digest of the code that decides the result, one run serves all later ones.
    code: str | None = None
    # A timed fit. If it fails, its result is None, and the job is left to report the failure.
    is_fit: bool = False

    @property
    def key(self) -> str:
        return digest(self[1:])


class _Result(TypedDict, total=False):
    value: object
    error: str


class Trials:
    def __init__(self) -> None:
        self.may_fit = False  # only a real run times fits
        self._results: dict[str, Any] = {}
        with suppress(FileNotFoundError, ValueError):
            self._results = json.loads(REMEMBERED.read_bytes())
        self._remembered = dict(self._results)

    def __getitem__(self, trial: Trial) -> Any:
        return self._results.get(trial.key)

    def run(self, trials: list[Trial]) -> None:
        allowed = {trial.key: trial for trial in trials if self.may_fit or not trial.is_fit}
        waiting = {key: trial for key, trial in allowed.items() if key not in self._results}
        ordered = sorted(waiting.values(), key=lambda trial: trial.is_fit)
        results, last_words = _in_another_process(ordered) if ordered else ([], "")
        causes: dict[str, str] = {}  # the first of each entry, from which others follow
        for trial, result in zip(ordered, results, strict=False):
            if "error" in result and not trial.is_fit:
                causes.setdefault(trial.where, result["error"])
                continue
            self._results[trial.key] = result.get("value")
            if trial.code and "value" in result:
                self._remembered[trial.key] = result["value"]
        for trial in ordered[len(results) :][:1]:
            if not trial.is_fit:
                causes.setdefault(
                    trial.where, f"the process died while this was tried out{last_words}"
                )
        if causes:
            raise BiasvarError("\n".join(f"{where}: {cause}" for where, cause in causes.items()))

    def save(self) -> None:
        write_whole(REMEMBERED, json.dumps(self._remembered).encode())


def _in_another_process(trials: list[Trial]) -> tuple[list[_Result], str]:
    """Their results, and the last line that the process complained of."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as complaints:
        results = Path(scratch, "results")
        results.touch()
        subprocess.run(
            child_command(__name__, str(results)),
            input=pickle.dumps(trials),
            stdout=subprocess.DEVNULL,
            stderr=complaints,
            env=child_environment(),
        )
        complaints.seek(0)
        last = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        lines = results.read_text("utf-8").splitlines()
        return [json.loads(line) for line in lines], f": {last}" if last else ""


def main(results_file: str) -> None:
    gc.disable()  # this process mostly imports, and is over soon
    warnings.simplefilter("ignore")  # the jobs will give them again, to their logs
    trials: list[Trial] = pickle.load(sys.stdin.buffer)
    with open(results_file, "w", 1, "utf-8") as results, suppress(KeyboardInterrupt):
        has_failed = False
        for trial in trials:
            if trial.is_fit and has_failed:
                break
            try:
                result = {"value": resolve(trial.function)(*trial.arguments)}
            except BiasvarError as error:
                result = {"error": str(error)}
            print(json.dumps(result), file=results)
            has_failed |= "error" in result and not trial.is_fit
    gc.freeze()  # which spares the collection at exit
