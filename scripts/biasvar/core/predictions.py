"""What fits predict, and the truth that it is held against."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from biasvar.core.arrays import Array


@dataclass
class Predictions:
    """Those of some replicates in a row. Each array is (replicates, points, estimators).

    Where the noise is integrated out, a value is the mean prediction over the noise, and
    `variance_noise` is the variance that the noise adds.
    """

    first: int
    values: Array | None = None  # at the shared test points, if these replicates predict there
    variance_noise: Array | None = None
    noisy: Array | None = None  # from responses with drawn noise, to be stored
    fresh_values: Array | None = None  # at test points that were drawn for these replicates
    fresh_variance_noise: Array | None = None
    fresh_truth: Array | None = None  # (replicates, points), and classes as in `Truth`
    fresh_noise: Array | None = None  # likewise
    outcomes: Array | None = None  # likewise, where the points are rows of a table
    row_groups: Array | None = None  # likewise
    measures: dict[str, Array] = field(default_factory=dict)  # each (replicates, estimators)

    @property
    def arrays(self) -> dict[str, Array]:
        """The fields that are given."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Those of one replicate's arrays. Predictions can be joined if these agree."""
        return {name: array.shape[1:] for name, array in self.arrays.items()}

    @classmethod
    def joined(cls, parts: list[Predictions]) -> Predictions:
        def in_a_row(named: list[dict[str, Array]]) -> dict[str, Array]:
            return {name: np.concatenate([arrays[name] for arrays in named]) for name in named[0]}

        if len(parts) == 1:
            return parts[0]
        measures = in_a_row([part.measures for part in parts])
        return cls(parts[0].first, measures=measures, **in_a_row([part.arrays for part in parts]))


class Pairing(NamedTuple):
    """How two training sets are taken from a table."""

    rows: int = 0
    test_rows: int = 0  # of a test table, if there is one
    group_count: int = 0  # of the training table, where a lone row is a group
    n_train: int = 0
    overlap: float = 0  # the share of one set's rows that the other holds
    is_disjoint: bool = False  # whether they never share a group
    part_count: int = 1  # into which the scored rows are partitioned; each pair scores one part
    max_part_size: int = 0  # in rows; a partition with a larger part is drawn again


class Truth(NamedTuple):
    """What holds at the test points that all replicates share."""

    # The mean response. Of two classes it is the chance of the second; of more, that of each.
    values: Array
    noise: Array  # the variance of a new response
    classes: int = 0
    # Whether the error is at just these points, or over all x: judged from this one sample, or
    # from fresh points for every few replicates, or from the rows that a table holds out.
    points: Literal["given", "sampled", "fresh", "held out"] = "given"
    exact_noise: float = math.nan  # its mean, where that is known
    reach: float = 0  # the squared range of the target
    has_ties: bool = True  # whether two responses may be equal
    is_fixed: bool = False  # whether all training sets have the same inputs
    pairing: Pairing = Pairing()
    bayes_error: float = math.nan  # over all x, where that is known


class Exact(NamedTuple):
    """What mathematics says of one estimator's squared error; NaN where it says nothing."""

    bias2: float = math.nan
    variance_inputs: float = math.nan
    variance_noise: float = math.nan
    has_heavy_tails: bool = False  # then the variance has no standard error
