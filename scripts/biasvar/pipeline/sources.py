"""The text of the user's functions and classes, for the report. It is read and never run."""

import ast
from collections.abc import Sequence
from importlib.util import decode_source
from itertools import chain
from pathlib import Path

from biasvar.config.root import Config
from biasvar.core.masking import masked_text, secrets_in
from biasvar.pipeline.source_secrets import without_named_secrets, without_quoted_secrets
from biasvar.report.settings import CodeExcerpt
from biasvar.usercode.references import is_editable, split

MOST_CHARACTERS = 30_000
DEFINITIONS = ast.FunctionDef, ast.ClassDef


def sources_of(config: Config) -> dict[str, CodeExcerpt]:
    references = {f"datasets.{name}": dataset.models for name, dataset in config.datasets.items()}
    for name, study in config.studies.items():
        references[f"studies.{name}"] = [*study.functions, *study.models]
    sources, secrets = {}, _secrets_of(config)
    for reference in dict.fromkeys(chain.from_iterable(references.values())):
        home, name = split(reference)
        file = Path(home if home.endswith(".py") else f"{home.replace('.', '/')}.py")
        file = file if file.is_file() else file.with_suffix("") / "__init__.py"
        if file.is_file() and is_editable(file.resolve()):
            users = [entry for entry, used in references.items() if reference in used]
            text = decode_source(file.read_bytes())
            sources[reference] = CodeExcerpt(*excerpt(text, name, secrets), users)
    return {reference: source for reference, source in sources.items() if source.code}


def _secrets_of(config: Config) -> list[str]:
    given = [study.parts["target"] for study in config.studies.values()]
    for entry in *config.studies.values(), *config.datasets.values():
        given += [estimator.as_nested for estimator in entry.estimators.values()]
    return secrets_in(given)


def excerpt(text: str, name: str, known_secrets: Sequence[str] = ()) -> tuple[str, str]:
    """The docstring of a name, and its definition with the imports and helpers that it uses.

    Other variables are left out if they hold text, since that may be a password or a private path.

    >>> print(excerpt("KEY = 'secret'\\nA = 2\\nB = 3\\ndef f(X): return A * get(KEY)", "f")[1])
    A = 2
    def f(X): return A * get(KEY)
    """
    text, named_secrets = without_named_secrets(text)
    secrets = [*known_secrets, *named_secrets]
    statements = {statement: _names_bound(statement) for statement in ast.parse(text).body}
    chosen = [statement for statement, names in statements.items() if name in names]
    docstrings = [ast.get_docstring(node) or "" for node in chosen if isinstance(node, DEFINITIONS)]
    for statement in chosen:
        used = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        chosen += [
            other
            for other, names in statements.items()
            if names & used and other not in chosen and not _holds_text(other)
        ]
    lines, parts = text.split("\n"), list[str]()
    for statement in sorted(chosen, key=lambda statement: statement.lineno):
        if isinstance(statement, DEFINITIONS):
            first = min(node.lineno for node in (statement, *statement.decorator_list))
            if parts and statement.end_lineno != first:
                parts.append("")
            parts += lines[first - 1 : statement.end_lineno]
        else:
            parts.append(ast.get_source_segment(text, statement) or "")
    code = without_quoted_secrets("\n".join(parts), secrets)
    docstring = masked_text("".join(docstrings[-1:]), secrets)
    if len(code) > MOST_CHARACTERS:
        code = code[:MOST_CHARACTERS] + "\n…"
    return docstring, code


def _names_bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
    if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.TypeAlias):
        return set()
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Store)}


def _holds_text(statement: ast.stmt) -> bool:
    values = (node.value for node in ast.walk(statement) if isinstance(node, ast.Constant))
    is_variable = not isinstance(statement, DEFINITIONS)
    return is_variable and any(isinstance(value, str | bytes) for value in values)
