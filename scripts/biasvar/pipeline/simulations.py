"""The jobs that run a grid's blocks, and the one that sums them up."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from biasvar.config.expansion import models_of
from biasvar.core.batch import Size
from biasvar.core.digests import digest
from biasvar.datasets.settings import PointsSettings, Shape
from biasvar.engine.block import Block
from biasvar.engine.grid import Grid
from biasvar.engine.schedule import UNKNOWN_SECONDS, known_seconds, schedule, share_jobs
from biasvar.engine.settings import SummarySettings
from biasvar.engine.simulate import SimulationSettings
from biasvar.estimators.family import Estimator, by_family, family_of
from biasvar.pipeline import memory
from biasvar.pipeline.job import Job, JobMaker, Needs
from biasvar.pipeline.trials import Trial, Trials
from biasvar.problems.problem import Problem
from biasvar.tables.source import TableSource
from biasvar.text.notes import NOTES

RULE = "simulate_block"
MAP_POINTS = 160_000  # the most that a dataset's decision map predicts at


class Simulation:
    """`needs` is what the problem itself runs, and `reads` the paths of its tables of inputs.

    `table` is a dataset's source and the file of its points.
    """

    def __init__(
        self,
        maker: JobMaker,
        where: str,
        folder: str,
        grid: Grid[Any],
        needs: Needs,
        table: tuple[PointsSettings[TableSource], str] | None = None,
        reads: Sequence[str] = (),
    ) -> None:
        self._maker, self._where, self._folder, self._needs = maker, where, folder, needs
        self._reads = reads
        self._source = table[0] if table else None
        self._inputs = [table[1]] if table else []
        self._largest: Problem = max(grid, key=lambda cell: cell.problem.size).problem
        self.use(grid)

    def use(self, grid: Grid[Any]) -> None:
        self._grid, self._work = grid, schedule(grid)
        self._block_counts = Counter(
            work.estimators[0].name for work in self._work for _ in work.blocks
        )

    def needs(self, estimators: Sequence[Estimator], modules: Sequence[str] = ()) -> Needs:
        """`depends_on` counts only for a job that runs the user's code."""
        references = (*self._needs.references, *models_of(estimators))
        families = dict.fromkeys(
            part.family for estimator in estimators for part in estimator.parts
        )
        files = (*self._reads, *(self._needs.files if references else ()))
        return Needs(references, files, (*modules, *families))

    def summary_needs(self, fitted: Sequence[Estimator]) -> Needs:
        exact = (estimator.family_class.exact_values for estimator in self._grid.estimators)
        modules = [*self._largest.code, *filter(None, exact)]
        return replace(self.needs(fitted, modules), messages=NOTES)

    def trials(self, on_cluster: bool, may_share: bool) -> list[Trial]:
        """Make each of the user's estimators, and time one fit where that decides something."""
        trials = []
        for estimator in self._grid.estimators:
            if estimator.model:
                code = self._maker.code(RULE, self.needs([estimator])).digest
                function = "biasvar.pipeline.checks.check_estimator"
                trials.append(Trial(self._where, function, (estimator,), code))
                if on_cluster or (may_share and self._may_share(estimator)):
                    trials.append(self._timing(estimator))
        return trials

    def _may_share(self, estimator: Estimator) -> bool:
        """Two blocks of the user's gain too little from sharing to be worth timing a fit."""
        return not estimator.model or self._block_counts[estimator.name] > 2

    def _timing(self, estimator: Estimator) -> Trial:
        code = self._maker.code(RULE, self.needs([estimator])).digest
        arguments = self._largest, estimator, self._source
        return Trial(self._where, "biasvar.pipeline.checks.time_one_fit", arguments, code, True)

    def _timed(self, trials: Trials) -> dict[str, float]:
        """Seconds for one fit of each of the user's estimators, in the largest cell."""
        of_user = (estimator for estimator in self._grid.estimators if estimator.model)
        fits = {estimator.label: self._timing(estimator) for estimator in of_user}
        return {label: trials[fit] or UNKNOWN_SECONDS for label, fit in fits.items()}

    def seconds_to_cross_validate(self, trials: Trials, shape: Shape) -> float:
        """Of the dataset's own fit: once for each fold, and at every row and place on the map."""
        points, folds = 2 * shape.rows + shape.test_rows + MAP_POINTS, shape.fold_count
        size, timed = Size(shape.rows, shape.features, points), self._timed(trials)
        repeats = folds + 2 + points / self._largest.size.points / 10
        known = (family_of(group).seconds(size) for group in by_family(self._grid.estimators))
        return 2 * repeats * sum(timed.values()) + min(folds, 100) * sum(filter(None, known))

    def jobs(
        self, trials: Trials, rule: str, name: str, settings: object, needs: Needs
    ) -> Iterator[Job]:
        timed = self._timed(trials)
        seconds_of = {
            id(block): block.replicates * seconds
            for work in self._work
            for seconds in [known_seconds(work.blocks[0]) or timed[work.estimators[0].label]]
            for block in work.blocks
        }
        files: list[str] = []
        location: dict[int, tuple[int, str]] = {}

        def cost(block: Block) -> float:
            return seconds_of[id(block)] if self._may_share(block.estimators[0]) else math.inf

        for blocks in share_jobs(self._work, cost, self._grid.block_size):
            job = self._job(blocks)
            job.seconds = sum(seconds_of[id(block)] for block in blocks)
            location |= {id(block): (len(files), key) for key, block in job.settings.blocks.items()}
            files += job.outputs
            yield job
        locations = [[location[id(block)] for block in work.blocks] for work in self._work]
        summary_settings = SummarySettings(settings, self._work, locations)
        summary = self._maker.job(rule, name, [*files, *self._inputs], summary_settings, needs)
        summary.memory_mb = memory.for_summary(self._work)
        yield summary

    def _job(self, blocks: list[Block]) -> Job:
        """Named by its content, so that a changed config leaves finished blocks in place."""
        first = blocks[0]
        needs = self.needs(first.estimators[:1], first.code)
        code = self._maker.code(RULE, needs).digest
        # A key leaves `stop` out: a shorter block with the same key is the start of this one.
        keyed = {digest([code, block.beginning]): block for block in blocks}
        tag = digest([list(keyed), [(block.stop, block.precision) for block in blocks]])[:12]
        n, p, _ = first.problem.size
        cell = f"n{n}-p{p}-r{first.start}" if len(blocks) == 1 else "shared"
        name = f"{self._folder}/{first.estimators[0].name}-{cell}-{tag}"
        job = self._maker.job(RULE, name, self._inputs, SimulationSettings(keyed), needs)
        job.memory_mb = memory.for_blocks(blocks)
        return job
