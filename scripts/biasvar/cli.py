"""The `biasvar` command."""

import argparse
import io
import sys
from pathlib import Path
from typing import NoReturn

from biasvar.command import examples
from biasvar.core.collector import without_collecting
from biasvar.core.errors import BiasvarError, nearest
from biasvar.core.provenance import __version__

# For a workflow that includes ours as a module.
SNAKEFILE = str(examples.ROOT / "workflow" / "Snakefile")
COMMANDS = {
    "run": "run this folder's config/config.yaml, or else the default run",
    "init": "write an example into a folder; it overwrites nothing",
    "examples": "list the examples",
    "clean": "remove the outputs that the config no longer makes, and unused blocks",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"biasvar: {message}\n`biasvar --help` says more.\n")


def _parser() -> _Parser:
    parser = _Parser(prog="biasvar", description="Bias-variance studies and figures.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    parsers = {
        name: commands.add_parser(name, help=text, description=text)
        for name, text in COMMANDS.items()
    }
    parsers["init"].add_argument("folder", type=Path)
    parsers["init"].add_argument(
        "--example", default="own_model", metavar="NAME", help="own_model unless you name another"
    )
    # Snakemake parses the rest, so these serve only the help.
    run = parsers["run"]
    for command in run, parsers["clean"]:
        command.add_argument("--set", metavar="KEY=VALUE", help="such as studies.bump.n_train=500")
        command.add_argument(
            "-n", "--dry-run", action="store_true", help="only say what it would do"
        )
        command.add_argument("-d", "--directory", metavar="FOLDER", help="work in that folder")
    run.add_argument("files", nargs="*", metavar="FILE", help="make only these outputs")
    run.add_argument("--cores", metavar="N", help="all of them unless you give a number")
    run.add_argument("--verbose", action="store_true", help="show Snakemake's own output")
    run.epilog = "Any other option of Snakemake's works too."
    return parser


def _dispatch(words: list[str]) -> None:
    if not words:
        return _parser().print_help()
    command, *rest = words
    if command in ("run", "clean") and {"-h", "--help"}.isdisjoint(rest):
        # Snakemake is slow to import, and only these two need it.
        with without_collecting():
            from biasvar.command import clean, options, run

        return (run.run if command == "run" else clean.clean)(options.parse(rest, SNAKEFILE))
    if command not in COMMANDS and not command.startswith("-"):
        hint = nearest(command, COMMANDS, f"the commands are {', '.join(COMMANDS)}")
        raise BiasvarError(f"unknown command '{command}'{hint}")
    given, unknown = _parser().parse_known_args(words)
    if unknown:
        raise BiasvarError(f"unknown option {unknown[0]}{nearest(unknown[0], ['--example'])}")
    if command == "examples":
        return examples.list_examples()
    return examples.init(given.folder, given.example)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _dispatch(sys.argv[1:])
    except (BiasvarError, OSError) as error:
        sys.exit(f"biasvar: {error}")
