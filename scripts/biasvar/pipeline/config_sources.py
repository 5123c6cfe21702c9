"""Finding the config of a Snakemake run.

Snakemake reads configs too, as YAML 1.1, where `1:10` is 70. So its values are set aside, and the
same files and options are read again.
"""

from collections.abc import Sequence
from pathlib import Path

from biasvar.config import yaml_text
from biasvar.config.raw import Raw
from biasvar.config.root import Config, build_config
from biasvar.core.errors import BiasvarError, note
from biasvar.pipeline.snakemake_internals import Workflow, read_as_snakemake

CONFIG = Path("config/config.yaml")


def config_of(
    workflow: Workflow, given: dict[str, Raw], root: Path, assignments: Sequence[str]
) -> Config:
    """`given` is the Snakefile's `config`, and `root` the folder that holds the default config."""
    config = _read(workflow, given, root, assignments)
    if not (config.studies or config.datasets or config.geometry):
        raise BiasvarError(
            "the config makes nothing; give it `studies`, `datasets` or `geometry`, "
            "or start from one of `biasvar examples`"
        )
    return config


def source_of(workflow: Workflow) -> list[Path]:
    """The files that tell this config from others that are run in the same folder."""
    if workflow.is_module:
        return [workflow.main_snakefile]
    return workflow.given_config_files or [CONFIG]


def _read(
    workflow: Workflow, given: dict[str, Raw], root: Path, assignments: Sequence[str]
) -> Config:
    if workflow.is_module:
        return build_config(_of_module(workflow, given) if given else _of_folder(root))
    files = workflow.given_config_files
    base = _of_folder(root) if CONFIG.exists() or not files else {}
    options = (option.partition("=") for option in workflow.config_options)
    return build_config(
        base,
        *map(yaml_text.load, files),
        *(yaml_text.load(f"{key}: {value}", f"--config {key}") for key, _, value in options),
        assignments=assignments,
    )


def _of_folder(root: Path) -> Raw:
    if CONFIG.exists():
        return yaml_text.load(CONFIG)
    for near_miss in "config.yaml", "config.yml", "config/config.yml", "config/config.yaml.txt":
        if Path(near_miss).exists():
            raise BiasvarError(f"found {near_miss}, but the config must be {CONFIG.as_posix()}")
    note(f"there is no {CONFIG.as_posix()} here, so this is the default run.")
    return yaml_text.load(root / CONFIG)


def _of_module(workflow: Workflow, given: dict[str, Raw]) -> Raw:
    """What another workflow passes in is often a part of its own config files."""
    for file in reversed(workflow.all_config_files):
        given = _reread(given, read_as_snakemake(file), yaml_text.load(file))
    return given


def _reread(given: Raw, theirs: Raw, ours: Raw) -> Raw:
    """`given`, with each part that is a section of `theirs` replaced by that of `ours`."""
    sections = [(theirs, ours)]
    for their_section, our_section in sections:
        if not (isinstance(their_section, dict) and isinstance(our_section, dict)):
            continue
        if given == their_section:
            return our_section
        sections += [(value, our_section.get(key)) for key, value in their_section.items()]
    if not isinstance(given, dict):
        return given
    return {key: _reread(value, theirs, ours) for key, value in given.items()}
