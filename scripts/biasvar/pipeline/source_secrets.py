"""Masking the secrets in the text of the user's code."""

import ast
import io
import tokenize
from collections.abc import Iterable, Iterator
from itertools import accumulate

from biasvar.core.masking import MASK, is_secret_name, masked_text

Function = ast.FunctionDef | ast.AsyncFunctionDef
Named = Iterator[tuple[str | None, ast.AST | None]]


def without_named_secrets(source: str) -> tuple[str, list[str]]:
    """The source with a mask for each literal that is given a secret's name, and their values."""
    nodes = list(ast.walk(ast.parse(source)))
    parameters = _parameters_by_function(nodes)
    literals = {
        literal
        for node in nodes
        for name, value in _named_values(node, parameters)
        if value and is_secret_name(name)
        for literal in _literals(value)
    }
    content = source.encode()  # the tree counts columns in bytes
    starts = [0, *accumulate(map(len, content.splitlines(keepends=True)))]
    for literal in sorted(literals, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        assert literal.end_lineno and literal.end_col_offset
        start = starts[literal.lineno - 1] + literal.col_offset
        end = starts[literal.end_lineno - 1] + literal.end_col_offset
        content = content[:start] + f'"{MASK}"'.encode() + content[end:]
    values = (literal.value for literal in literals if isinstance(literal, ast.Constant))
    return content.decode(), [value for value in values if isinstance(value, str)]


def without_quoted_secrets(code: str, secrets: Iterable[str]) -> str:
    """Only strings and comments are searched, since `token=token` in code hides nothing."""
    starts = [0, *accumulate(len(line) + 1 for line in code.split("\n"))]
    for token in reversed(list(tokenize.generate_tokens(io.StringIO(code).readline))):
        if tokenize.tok_name[token.type] in (
            "STRING",
            "FSTRING_MIDDLE",
            "TSTRING_MIDDLE",
            "COMMENT",
        ):
            start, end = (starts[line - 1] + column for line, column in (token.start, token.end))
            code = code[:start] + masked_text(code[start:end], secrets) + code[end:]
    return code


def _parameters_by_function(nodes: list[ast.AST]) -> dict[str, list[str]]:
    """The names that the file's own functions and classes give to positional arguments."""
    found = {}
    for node in nodes:
        if isinstance(node, Function):
            names = (arg.arg for arg in (*node.args.posonlyargs, *node.args.args))
            found[node.name] = [name for name in names if name not in ("self", "cls")]
        elif isinstance(node, ast.ClassDef):
            found[node.name] = _parameters_by_function([*node.body]).get("__init__", [])
    return found


def _named_values(node: ast.AST, parameters: dict[str, list[str]]) -> Named:
    """Each expression to which this node gives a name, with that name."""
    match node:
        case ast.Assign(targets, value):
            for target in targets:
                yield from _assigned(target, value)
        case ast.AnnAssign() | ast.AugAssign() | ast.NamedExpr():
            yield _name_of(node.target), node.value
        case ast.arguments():
            positional = [*node.posonlyargs, *node.args]
            yield from zip(map(_name_of, positional[::-1]), node.defaults[::-1], strict=False)
            yield from zip(map(_name_of, node.kwonlyargs), node.kw_defaults, strict=True)
        case ast.keyword(name, value):
            yield name, value
        case ast.Dict(keys, values):
            yield from zip(map(_name_of, keys), values, strict=True)
        case ast.Compare(left, _, [right]) if not isinstance(left, ast.Constant):
            yield _name_of(left), right
        case ast.Call(function, arguments, keywords):
            yield from zip(parameters.get(_name_of(function), ()), arguments, strict=False)
            # As in os.environ.get("TOKEN", "default") and setattr(self, "token", "text").
            defaults = [keyword.value for keyword in keywords if keyword.arg == "default"]
            for first, second in zip(arguments, [*arguments[1:], *defaults], strict=False):
                if isinstance(first, ast.Constant):
                    yield _name_of(first), second
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            returns = (inner for inner in ast.walk(node) if isinstance(inner, ast.Return))
            yield from ((node.name, inner.value) for inner in returns)


def _assigned(target: ast.expr, value: ast.expr) -> Named:
    if not isinstance(target, ast.Tuple | ast.List):
        yield _name_of(target), value
        return
    values = value.elts if isinstance(value, ast.Tuple | ast.List) else []
    is_pairwise = len(values) == len(target.elts)
    for i, part in enumerate(target.elts):
        yield from _assigned(part, values[i] if is_pairwise else value)


def _name_of(node: ast.AST | None) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.arg(name) | ast.Constant(str(name)):
            return name
        case ast.Subscript(_, ast.Constant(str(name))):
            return name
    return ""


def _literals(node: ast.AST) -> Iterator[ast.expr]:
    """Those of an expression, less the keys by which it looks something up."""
    parts: list[ast.AST] = list(ast.iter_child_nodes(node))
    match node:
        case ast.Constant(None | bool() | ""):
            return
        case ast.Constant() | ast.JoinedStr() | ast.TemplateStr():
            yield node
            return
        case ast.Subscript():
            parts.remove(node.slice)
        case ast.Call(function, [key, *_]) if _name_of(function) in ("get", "getenv"):
            parts.remove(key)
    for part in parts:
        yield from _literals(part)
