"""Reading the command line of `run` and `clean`. All but `--set` is for Snakemake's parser."""

import re
from pathlib import Path
from typing import NamedTuple

from biasvar.command.failures import MOST_CHARACTERS
from biasvar.config import yaml_text
from biasvar.core.errors import BiasvarError, nearest
from biasvar.pipeline.snakemake_internals import Arguments, option_names


class Options(NamedTuple):
    assignments: list[str]
    arguments: Arguments


def parse(words: list[str], snakefile: str) -> Options:
    assignments, rest = _split_off_assignments(words)
    try:
        arguments = Arguments(["--snakefile", snakefile, *rest])
    except BiasvarError as error:
        complaint = _with_hint(str(error))
        raise BiasvarError(f"{complaint}\n`biasvar run --help` lists the usual options.") from None
    _refuse_missing(arguments.folder)
    for file in arguments.config_files:  # Snakemake reads it first, and would not say what is wrong
        yaml_text.load(file)
    return Options(assignments, arguments)


def _split_off_assignments(words: list[str]) -> tuple[list[str], list[str]]:
    assignments: list[str] = []
    rest: list[str] = []
    remaining = iter(words)
    for word in remaining:
        option, has_value, value = word.partition("=")
        if option != "--set":
            rest.append(word)
        elif assignment := value if has_value else next(remaining, ""):
            assignments.append(assignment)
        else:
            raise BiasvarError("--set needs a key and a value, as in --set seed=7")
    return assignments, rest


def _with_hint(complaint: str) -> str:
    unknown = re.match(r"(?:unrecognized arguments|ambiguous option): (-[^\s=]+)", complaint)
    if not unknown:
        return complaint[:MOST_CHARACTERS]
    return f"unknown option {unknown[1]}{nearest(unknown[1], ['--set', *option_names()])}"


def _refuse_missing(folder: Path) -> None:
    """Snakemake would create it, and the default run would then fill it."""
    if folder.is_dir():
        return
    names = [sibling.name for sibling in folder.parent.glob("*/")]
    hint = nearest(folder.name, names, "create it first, or write an example with `biasvar init`")
    raise BiasvarError(f"there is no folder '{folder}'{hint}")
