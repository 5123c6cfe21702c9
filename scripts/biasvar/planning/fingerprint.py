"""What code a job depends on, found by following its imports without running them."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import metadata, util
from pathlib import Path
from typing import Any

from biasvar.core.digests import digest, file_digest
from biasvar.core.errors import BiasvarError
from biasvar.planning.syntax import parse
from biasvar.text.words import catalogue_path, messages
from biasvar.usercode.references import is_editable, split

LIBRARY_ROOT = Path(__file__).parents[2]
Roots = tuple[Path, ...]  # the folders where imports are looked up first


@dataclass
class Code:
    """The code and files that a job is known to need before it runs."""

    modules: dict[str, str] = field(default_factory=dict)  # name -> digest of the syntax tree
    libraries: set[str] = field(default_factory=set)  # distributions imported directly
    files: dict[str, str | None] = field(default_factory=dict)  # other files -> their digests
    # Where the modules were read: path -> digests of the bytes and of the syntax tree.
    sources: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)
    has_user_code: bool = False

    def __or__(self, other: Code) -> Code:
        return Code(
            self.modules | other.modules,
            self.libraries | other.libraries,
            self.files | other.files,
            self.sources | other.sources,
            self.has_user_code or other.has_user_code,
        )

    @cached_property
    def _needed(self) -> set[str]:
        return {name for library in self.libraries for name in _with_requirements(library)}

    @cached_property
    def description(self) -> dict[str, Any]:
        """The same wherever the files lie."""
        versions = {name: version(name) for name in self._needed}
        versions["python"] = sys.version.split()[0]
        return {"modules": self.modules, "versions": versions, "files": self.files}

    @cached_property
    def digest(self) -> str:
        return digest(self.description)

    @cached_property
    def on_disk(self) -> dict[str, tuple[str | None, str | None]]:
        """What a job checks before it trusts `description`. An upgrade replaces the metadata."""
        installed = {str(file): file_digest(file) for n in self._needed if (file := _metadata(n))}
        files = self.files | installed
        return self.sources | {path: (content, None) for path, content in files.items()}


class Fingerprints:
    """Reads each file once, so make a new one whenever files may have changed."""

    def __init__(self) -> None:
        self._parse = cache(parse)
        self._file_digest = cache(file_digest)
        self._locate = cache(_locate)

    def of_script(self, script: Path) -> Code:
        code = Code()
        self._add_file(code, script.name, script, ())
        return code

    def of_modules(self, dotted_names: Iterable[str]) -> Code:
        code = Code()
        for name in sorted(dotted_names):
            self._add_import(code, name, ())
        return code

    def of_references(self, references: Iterable[str], folder: Path) -> Code:
        """The user's files and classes; imports are looked up as when they are loaded."""
        total = Code()
        for reference in sorted(references):
            code, (home, name) = Code(has_user_code=True), split(reference)
            if not home.endswith(".py"):
                self._add_import(code, f"{home}.{name}", (folder,))
            elif (file := folder / home).is_file():
                self._add_file(code, home, file, (file.resolve().parent, folder))
            else:
                raise BiasvarError(f"{reference}: there is no file {home}")
            code.modules = {f"{home}: {name}": syntax for name, syntax in code.modules.items()}
            total |= code
        return total

    def of_templates(self, folder: Path) -> Code:
        digests = {file: file_digest(file) for file in folder.glob("[!.]*")}
        return Code(
            modules={file.name: str(content) for file, content in digests.items()},
            sources={str(file): (content, None) for file, content in digests.items()},
        )

    def of_messages(self, language: str, sections: Iterable[str]) -> Code:
        """Of some sections of a catalogue, so that an edit to the others reruns nothing."""
        path, catalogue = catalogue_path(language), messages(language)
        modules = {
            f"{path.name} [{section}]": digest(
                {key: text for key, text in catalogue.items() if key.startswith(f"{section}.")}
            )
            for section in sections
        }
        return Code(modules, sources={str(path): (self._file_digest(path), None)})

    def of_files(self, files: Iterable[str]) -> Code:
        code = Code()
        for file in files:
            if not Path(file).is_file():
                raise BiasvarError(
                    f"{file} is missing or not a file (paths start from {Path.cwd()})"
                )
            code.files[file] = self._file_digest(file)
        return code

    def _add_file(self, code: Code, name: str, file: Path, roots: Roots) -> None:
        if name in code.modules:
            return
        source = self._parse(file)
        code.modules[name] = source.syntax_digest
        code.sources[str(file)] = source.bytes_digest, source.syntax_digest
        if name == "biasvar":  # it only lists the public names, and loads none of them
            return
        package = name.split(".") if file.name == "__init__.py" else name.split(".")[:-1]
        for level, imported in source.imports:
            parents = package[: len(package) - level + 1] if level else []
            self._add_import(code, ".".join([*parents, imported]), roots)

    def _add_import(self, code: Code, dotted: str, roots: Roots) -> None:
        libraries, files = self._locate(dotted, roots)
        code.libraries |= libraries
        for name, file in files:
            self._add_file(code, name, file, roots)


def _locate(dotted: str, roots: Roots) -> tuple[frozenset[str], list[tuple[str, Path]]]:
    """The distributions that an import needs, or else the modules that it runs and their files."""
    parts = dotted.split(".")
    top = parts[0]
    root = next((r for r in roots if _source(r / top)), None)
    if root is None:
        if top in sys.stdlib_module_names:
            return frozenset(), []
        root = _source_root(top)
    if root is None and (installed := _distributions(top)):
        return installed, []
    # What is left may be a folder without __init__.py.
    return frozenset(), [
        (".".join(parts[:depth]), file)
        for folder in ([root] if root else roots)
        for depth in range(1, len(parts) + 1)
        if (file := _source(folder.joinpath(*parts[:depth])))
    ]


def _source(stem: Path) -> Path | None:
    candidates = stem / "__init__.py", stem.with_name(f"{stem.name}.py")
    return next((file for file in candidates if file.is_file()), None)


def _source_root(top: str) -> Path | None:
    """Where a package lies if it is editable source, whose version says nothing."""
    if top == "biasvar":
        return LIBRARY_ROOT
    try:
        spec = util.find_spec(top)
    except ImportError, ValueError:
        return None
    origin = Path(spec.origin or "") if spec else Path()
    if origin.suffix != ".py" or not is_editable(origin):
        return None
    return origin.parents[1] if origin.name == "__init__.py" else origin.parent


@cache
def _distributions(top: str) -> frozenset[str]:
    # Asking every distribution for its packages is slow, so try the likely name first.
    likely = {"sklearn": "scikit-learn", "PIL": "pillow", "ruamel": "ruamel.yaml"}.get(top, top)
    if not top or version(likely):
        return frozenset([_normal(likely)] if top else [])
    return frozenset(map(_normal, _packages().get(top, [])))


_packages = cache(metadata.packages_distributions)


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@cache
def _metadata(name: str) -> Path | None:
    try:
        folder = getattr(metadata.distribution(name), "_path", "")
    except metadata.PackageNotFoundError:
        return None
    files = Path(folder, "METADATA"), Path(folder, "PKG-INFO")
    return next(filter(Path.is_file, files), None)


@cache
def _headers(name: str) -> str:
    """A distribution's metadata, less the long description that is slow to parse."""
    file = _metadata(name)
    return file.read_text("utf-8").partition("\n\n")[0] if file else ""


def version(name: str) -> str:
    found = re.search(r"^Version: (.*)", _headers(name), re.MULTILINE)
    return found[1] if found else ""


@cache
def _with_requirements(library: str) -> frozenset[str]:
    needed = [library]
    for name in needed:
        lines = re.findall(
            r"^Requires-Dist: ([\w.-]+)(?!.*extra *==)", _headers(name), re.MULTILINE
        )
        needed += [new for new in set(map(_normal, lines)) - set(needed) if version(new)]
    return frozenset(needed)
