"""Storing the reruns that pair a linear smoother with other estimators. See docs/method.md.

A rerun enters only differences and ratios, and never an estimator's own terms.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from biasvar.core.estimate import Estimates
from biasvar.core.terms import Place
from biasvar.engine.assembly import Assembly
from biasvar.engine.block import CellWork
from biasvar.engine.estimates import estimated
from biasvar.engine.summary import STORED_GROUPS, put_jackknife
from biasvar.engine.tally import Tally
from biasvar.storage.results import Variables


class RerunCollector:
    """The dimension `rerun` has one position for each replicate count that is paired."""

    def __init__(self) -> None:
        self._reruns: list[tuple[Place, Estimates]] = []
        self._partners: list[Place] = []

    def extract_reruns(
        self, results: Iterable[tuple[CellWork, Tally]]
    ) -> Iterator[tuple[CellWork, Tally]]:
        """Record the reruns among `results`, and yield the others."""
        for work, tally in results:
            block, rerun_index = work.blocks[0], {"rerun": tally.replicates}
            if block.rerun_count:
                for columns, _, estimates in estimated(work.problem, work.estimators, tally):
                    compared = {name: estimates[name] for name in tally.loss.compared}
                    self._reruns.append((work.place_of(columns) | rerun_index, compared))
                continue
            if block.is_rerun_partner:
                self._partners.append(work.place_of() | rerun_index)
            yield work, tally

    def build_variables(self, labels: dict[str, list[Any]]) -> Variables:
        """`labels` are the coordinates of the estimators and of the cells."""
        if not self._reruns:
            return {}
        counts = sorted({indexers["rerun"] for indexers in self._partners})
        assembly = Assembly(labels | {"rerun": counts}, {"group": STORED_GROUPS})
        for indexers in self._partners:
            long_name = "training sets of this estimator that the reruns share"
            assembly.put("paired_replicates", indexers, np.array(indexers["rerun"]), long_name)
        for indexers, estimates in self._reruns:
            for term, estimate in estimates.items():
                name = f"{term}_rerun"
                long_name = f"{term} on the training sets of the paired estimators"
                assembly.put(name, indexers, estimate.value, long_name)
                assembly.put(f"{name}_se", indexers, estimate.se, f"standard error of {name}")
                put_jackknife(assembly, indexers, name, estimate)
        return assembly.variables
