"""Tallies in `.npz` files, each under the key of its block."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from biasvar.core.arrays import Array
from biasvar.engine.block import Block, CellWork
from biasvar.engine.tally import Tally, merged


def save_tallies(path: Path, tallies: dict[str, Tally]) -> None:
    arrays: dict[str, Any] = dict(_arrays_in(tallies, "tally"))
    with path.open("wb") as file:
        np.savez(file, **arrays)


def load_tally(path: str | Path, key: str, block: Block) -> Tally:
    tally: Tally = _filled(block.new_tally(), f"tally.{key}", _opened(path))
    return tally


@lru_cache(maxsize=32)
def _opened(path: str | Path) -> Mapping[str, Array]:
    """A file may hold hundreds of tallies, and opening it reads the index of them all."""
    arrays: Mapping[str, Array] = np.load(path)
    return arrays


def stored_tallies(
    work: list[CellWork], locations: list[list[tuple[int, str]]], files: list[Path]
) -> Iterator[tuple[CellWork, Tally]]:
    """One cell at a time, with its blocks merged."""
    for cell, places in zip(work, locations, strict=True):
        located = zip(cell.blocks, places, strict=True)
        yield cell, merged(load_tally(files[file], key, block) for block, (file, key) in located)


def _is_record(value: object) -> bool:
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def _arrays_in(value: object, name: str) -> Iterator[tuple[str, Array]]:
    if _is_record(value) or isinstance(value, dict):
        for part, content in (value if isinstance(value, dict) else vars(value)).items():
            yield from _arrays_in(content, f"{name}.{part}")
    elif isinstance(value, list | np.ndarray):
        yield name, np.concatenate(value) if isinstance(value, list) else value


def _filled(empty: Any, name: str, arrays: Mapping[str, Array]) -> Any:
    """What `_arrays_in` took apart, put together in the shape of `empty`."""
    if isinstance(empty, dict):
        return {part: _filled(content, f"{name}.{part}", arrays) for part, content in empty.items()}
    if _is_record(empty):
        return type(empty)(**_filled(vars(empty), name, arrays))
    if isinstance(empty, list):
        return [arrays[name]]
    return arrays[name] if isinstance(empty, np.ndarray) else empty
