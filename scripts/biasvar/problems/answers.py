"""Telling whether the user's target, noise and sampler are the same functions in every process."""

from typing import TYPE_CHECKING

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.digests import digest
from biasvar.core.errors import BiasvarError
from biasvar.core.streams import key, stream
from biasvar.problems.classes import Classes
from biasvar.usercode import global_streams, loading

if TYPE_CHECKING:
    from biasvar.problems.random_design import RandomDesign

ROWS = 32


def answers(design: RandomDesign) -> str:
    """A digest of what the sampler, target and noise say on one small input.

    It changes with whatever they depend on, be it a file, a variable or a library.
    """

    def sample() -> Array:
        global_streams.seed(0)
        rng = stream(0, "trial")
        training = design.draw_rows(rng, ROWS)[:ROWS]
        if design.test_inputs is design.inputs:
            return training
        return np.vstack([training, design.draw_points(rng, 1, ROWS)[0]])

    for function in design.user_code:
        loading.load(function)  # so that the seeds below reach the generators of its module
    X = sample()
    if not np.allclose(X, sample(), atol=0):
        raise BiasvarError("the input sampler must draw from the `rng` that it is given")
    if design.classes and isinstance(design.inputs, Classes):  # which checks their number
        return _digest([design.inputs.components.means, X])
    outputs = [X, design.given.noise.checked_sample(design.n_train)]
    X = np.vstack([X, design.at[:ROWS]]) if isinstance(design.at, tuple) else X
    for what, function in ("the target", design.response.mean), ("noise_sd", design.response.sd):
        # A function may draw its coefficients on its first call.
        global_streams.seed(key(0, what))
        outputs.append(values := function(X))
        if not np.allclose(values, function(X), atol=0):
            hint = "; give noise as `noise_sd`" if what == "the target" else ""
            raise BiasvarError(f"{what} gave two answers for one X{hint}")
        in_parts = np.concatenate([function(part) for part in np.split(X[::-1], [5, 17])])
        if not np.allclose(values, in_parts[::-1], atol=1e-5 * np.ptp(values)):
            raise BiasvarError(
                f"{what} at a row of X depends on the other rows, as with g - g.mean(); "
                "it must be a function of that row alone, so use a fixed number there"
            )
    return _digest(outputs)


def _digest(outputs: list[Array]) -> str:
    # The last digits can differ between the processors of a cluster.
    return digest([f"{value:.8e}" for values in outputs for value in values.ravel().tolist()])


def settled_answers(cells: list[RandomDesign]) -> list[str]:
    """Each cell's `answers`, if loading the user's files anew gives the same functions."""
    first = [answers(cell) for cell in cells]
    loading.forget()
    # Jobs meet the cells in any order.
    if first[::-1] != [answers(cell) for cell in reversed(cells)]:
        raise BiasvarError(
            "the target, noise or sampler is another function each time that it is loaded; "
            "give its random generator a seed, as in np.random.default_rng(0)"
        )
    return first
