"""The example folders: listing them, and copying one."""

from pathlib import Path

from biasvar.core.errors import BiasvarError, nearest

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it two folders up.
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
CONFIG = "config/config.yaml"


def examples() -> dict[str, dict[str, Path]]:
    """For each, its files by the names that they get."""
    found = {"default": {CONFIG: ROOT / CONFIG}}
    for folder in sorted(ROOT.glob("config/examples/*/")):
        # The lecture's config is the default one.
        config = folder / CONFIG if (folder / CONFIG).exists() else ROOT / CONFIG
        others = [*folder.glob("*.py"), *folder.glob("*.ipynb")]
        found[folder.name] = {CONFIG: config} | {file.name: file for file in others}
    return found


def list_examples() -> None:
    """A config's first line says what it is."""
    for name, files in examples().items():
        first_line = files[CONFIG].read_text("utf-8").partition("\n")[0]
        notebook = " It has a notebook." if any(f.endswith(".ipynb") for f in files) else ""
        print(f"{name:<16}{first_line.removeprefix('# ')}{notebook}")
    print("\nWrite one with: biasvar init FOLDER --example NAME")


def init(folder: Path, name: str) -> None:
    if not (files := examples().get(name)):
        hint = nearest(name, examples(), "`biasvar examples` lists them")
        raise BiasvarError(f"there is no example '{name}'{hint}")
    if taken := [str(folder / file) for file in files if (folder / file).exists()]:
        raise BiasvarError(f"nothing was written, since this exists: {', '.join(taken)}")
    (folder / CONFIG).parent.mkdir(parents=True, exist_ok=True)
    for file_name, source in files.items():
        with (folder / file_name).open("xb") as file:
            file.write(source.read_bytes())
    print(f"Wrote {' and '.join(files)} in {folder}. Now run `biasvar run` there.")
