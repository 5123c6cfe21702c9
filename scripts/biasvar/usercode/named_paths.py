"""The files and folders that the strings in the user's code may name.

A library that reads in C, such as SQLite or Arrow, never tells Python what it opens. But the name
that it is given nearly always stands in the code or in `params`, whole or in pieces.
"""

import ast
import glob
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

MOST_FILES = 50_000  # that count for one name
MOST_FOLDERS = 30  # that names may start from
LONGEST_NAME = 250
# These change with every run, so they are no part of a folder that the user's code names.
_WORKFLOW_FILES = re.compile(
    r"(data/(blocks|datasets|fits|resamples|studies)|figures|kept|logs)(/.*)?"
    r"|data(/geometry\.nc|/headlines\.txt)?|config/config\.yaml"
)
_UNSEEN = re.compile(r"\.|__pycache__")
_FORMAT_FIELD = re.compile(r"\{[^{}]*\}|%[\d.]*[dfgis]")
_FILE_NAME = re.compile(r"[\w*~./\\-]*\.[A-Za-z]\w*")


def texts_in(node: ast.AST) -> Iterator[str]:
    """Each string, joined to those that it is put together with. `*` stands for the unknown.

    >>> list(texts_in(ast.parse("read(Path('in') / f'part{p}.nc', 'r')")))
    ['in/part*.nc', 'r']
    """
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return  # a docstring
    unknown: list[ast.AST] = []
    text = _joined(node, unknown)
    if unknown == [node]:
        unknown = list(ast.iter_child_nodes(node))
    else:
        yield text
    for part in unknown:
        yield from texts_in(part)


def _joined(node: ast.AST, unknown: list[ast.AST]) -> str:
    """Adds to `unknown` the parts whose text cannot be told without running them."""
    called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(_joined(part, unknown) for part in parts)
        case ast.BinOp(left=left, op=ast.Add() | ast.Div() as operator, right=right):
            between = "/" if isinstance(operator, ast.Div) else ""
            return _joined(left, unknown) + between + _joined(right, unknown)
        case ast.Call(args=parts) if called.endswith(("Path", "path.join")):
            return "/".join(_joined(part, unknown) for part in parts)
        case ast.Call() if called.endswith("Path.home"):
            return "~"
    unknown.append(node)
    return "*"


def names_in(text: str) -> set[str]:
    """The text as a path, and each file name inside it, as in a command, a query or a URL.

    >>> sorted(names_in("sqlite:///rows{}.db"))
    ['///rows*.db', 'rows*.db', 'sqlite:///rows*.db']
    """
    if len(text) > 20 * LONGEST_NAME:
        return set()
    text = _FORMAT_FIELD.sub("*", text)
    names = set()
    for word in text, *_FILE_NAME.findall(text):
        if re.fullmatch(r"\.\w+", word):  # an ending, to pick files by
            names.add(f"*{word}")
        names.add(re.sub(r"^(\*+[/\\])+", "", word))  # an unknown folder may be any known one
        if word.startswith("//"):
            names.add(word.lstrip("/"))
    return {os.path.expanduser(name) for name in names if _may_be_a_path(name)}


def _may_be_a_path(name: str) -> bool:
    if len(name) > LONGEST_NAME or not name.isprintable() or not name.strip("*/\\ "):
        return False
    # `x*` is far more likely the name of a column.
    return "*" not in name or bool(re.search(r"\.[A-Za-z]|\w[/\\]", name))


def paths_of(names: set[str], folders: Iterable[str]) -> set[str]:
    """Each name in each folder, and in each folder that the other names lead to."""
    bases, paths = list(dict.fromkeys(folders)), set[str]()
    first_bases = len(bases)
    for base in bases:
        for name in sorted(names):
            path = os.path.normpath(os.path.join(base, name))
            paths.add(path)
            if len(bases) < MOST_FOLDERS and path not in bases and os.path.isdir(path):
                bases.append(path)
    # These hold much that has nothing to do with the code.
    wide = *bases[:first_bases], sys.prefix, tempfile.gettempdir(), os.path.expanduser("~")
    return paths - {str(above) for folder in wide for above in (folder, *Path(folder).parents)}


def files_of(path: str, working_folder: str) -> list[str]:
    """What lies at or below a path, which may hold `*`."""
    if "*" not in path and not os.path.isdir(path):
        return [path] if os.path.isfile(path) else []
    matches = glob.iglob(as_pattern(path))
    found = (entry for match in matches for entry in _walk(match))
    inputs = (entry for entry in found if is_input(entry, working_folder))
    return sorted(islice(inputs, MOST_FILES))


def as_pattern(path: str) -> str:
    """Only `*` is special, since a folder's name may hold brackets."""
    return glob.escape(path).replace("[*]", "*")


def _walk(path: str) -> Iterator[str]:
    yield path
    for folder, inner_folders, files in os.walk(path):
        inner_folders[:] = sorted(name for name in inner_folders if not _UNSEEN.match(name))
        yield from (os.path.join(folder, name) for name in inner_folders + sorted(files))


def is_input(path: str, working_folder: str) -> bool:
    """Whether it counts as a part of a folder. Modules count by their syntax instead."""
    relative = path.removeprefix(working_folder + os.sep).replace(os.sep, "/")
    if _WORKFLOW_FILES.fullmatch(relative) or _UNSEEN.match(os.path.basename(path)):
        return False
    return not re.search(r"\.py(c[.\d]*)?$", path)
