"""Reading a Python file for what can change a result: not its comments, docstrings or layout."""

import ast
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from biasvar.core.errors import BiasvarError

_WITH_DOCSTRING = ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef


class ParsedFile(NamedTuple):
    bytes_digest: str
    syntax_digest: str
    imports: list[tuple[int, str]]  # how many packages up each starts, and its dotted name


def parse(file: Path) -> ParsedFile:
    content = file.read_bytes()
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError) as error:
        raise BiasvarError(f"{file.name} is not valid Python: {error}") from None
    imports = list(_imports_without_docstrings(tree))
    syntax = ast.dump(tree, annotate_fields=False).encode()
    return ParsedFile(_short_hash(content), _short_hash(syntax), imports)


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _imports_without_docstrings(node: ast.AST) -> Iterator[tuple[int, str]]:
    """Yield the imports that can run, removing docstrings on the way."""
    if isinstance(node, _WITH_DOCSTRING):
        node.body = [
            statement
            for statement in node.body
            if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        ]
    if isinstance(node, ast.Import):
        yield from ((0, alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        prefix = f"{node.module}." if node.module else ""
        yield from ((node.level, prefix + alias.name) for alias in node.names)
    elif (
        isinstance(node, ast.Call)
        and getattr(node.func, "attr", getattr(node.func, "id", "")) == "import_module"
    ):
        yield from ((0, str(a.value)) for a in node.args[:1] if isinstance(a, ast.Constant))
    if isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING":
        node.body = []
    for child in ast.iter_child_nodes(node):
        yield from _imports_without_docstrings(child)
