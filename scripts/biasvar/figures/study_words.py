"""The small print of a study's figures."""

from collections.abc import Sequence

import numpy as np

from biasvar.figures.arrangement import Arrangement
from biasvar.figures.study_rows import INLINE
from biasvar.storage.contents import Contents
from biasvar.text.describe import Describer, Keys


def design(
    words: Describer,
    described: Sequence[Contents],
    with_targets: bool = True,
    with_points: bool = True,
) -> str:
    """Of several studies, what they share."""
    designs = []
    for contents in described:
        keys, grid = contents.keys, contents.grid
        fixed = {dim: grid[dim][0] for dim in ("n_train", "dimension") if len(grid[dim]) == 1}
        parts = [words.inputs(keys), words.places(fixed)]
        if with_targets:
            parts = [words.target(keys), *parts, words.noise(keys)]
        designs.append([*parts, words.test_points(keys)] if with_points else parts)
    shared = [part for part in designs[0] if part and all(part in parts for parts in designs)]
    return words("list.statement", text=words("list.parts").join(shared)) if shared else ""


def study_names(words: Describer, described: dict[str, Contents]) -> dict[str, str]:
    """By the first thing that tells them all apart, and else by their names in the config."""

    def size(keys: Keys) -> str:
        return words.place("n_train", keys["n_train"])

    for describe in words.target, words.noise, words.inputs, words.test_points, size:
        names = {name: describe(study.keys) for name, study in described.items()}
        if len({*names.values()}) == len(described):
            return names
    return {name: name for name in described}


def how_to_read(
    words: Describer, contents: Contents, shown: Arrangement, also: Sequence[float]
) -> str:
    """`also` are the replicates of what is used but not drawn."""
    rows = shown.rows
    by_curve = rows[f"{shown.terms[0]}_exact"].groupby(rows[INLINE], sort=False)
    is_exact = by_curve.count() == by_curve.size()
    if is_exact.all() and contents.keys["design"] == "fixed":
        return words("figure.study.all_exact")
    counts = [*rows["replicates"], *also]
    points = words("figure.study.estimates", replicates=words.replicates(counts))
    is_exact &= np.isfinite(by_curve.min())  # an infinite risk has marks, and no line
    if not is_exact.any():
        return points
    exact = words.listed(is_exact.index[is_exact].tolist(), 3)
    key = "exact_lines" if is_exact.all() else "some_exact_lines"
    return words.sentences([points, words(f"figure.study.{key}", estimators=exact)])
