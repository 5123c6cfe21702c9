"""From a config to the jobs that make its results."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from biasvar.config.dataset import DatasetEntry
from biasvar.config.root import Config
from biasvar.core.digests import digest
from biasvar.core.errors import BiasvarError, all_of, prefixed
from biasvar.core.masking import masked_config
from biasvar.datasets.settings import Shape
from biasvar.engine.grid import Cell, Grid
from biasvar.figures.galleries import Gallery
from biasvar.figures.look import look_of
from biasvar.figures.settings import Look, PlotSettings
from biasvar.pipeline import memory
from biasvar.pipeline.job import Job, JobMaker, Needs
from biasvar.pipeline.simulations import Simulation
from biasvar.pipeline.sources import sources_of
from biasvar.pipeline.trials import Trial, Trials
from biasvar.planning import stages
from biasvar.planning.fingerprint import version
from biasvar.problems.inputs import READER
from biasvar.problems.random_design import RandomDesign
from biasvar.report.settings import ReportSettings
from biasvar.text.notes import NOTES, Note
from biasvar.text.words import IN_FIGURES, IN_REPORT

SEARCH_THREADS = 8  # for k-NN on a large table; Snakemake gives no more than the cores


class Planner:
    def __init__(self, config: Config, maker: JobMaker) -> None:
        self.config, self.maker, self.trials = config, maker, Trials()
        self.on_cluster = False  # where the jobs' time limits matter

    def adapt_to_tables(self) -> None:
        """Their sizes decide which figures there are, so this comes first."""
        with suppress(BiasvarError):  # `jobs` will name it, with all other mistakes
            datasets = self.config.datasets
            if any(entry.is_table and entry.has_default_estimators for entry in datasets.values()):
                for name, shape in self._table_shapes().items():
                    datasets[name].adapt_defaults(shape.fitted_rows)
            for name in self.config.studies:
                self._read_inputs(name)

    def _read_inputs(self, name: str) -> list[Note]:
        """A study's table of inputs, if it has one, sets its dimension."""
        study, where = self.config.studies[name], f"studies.{name}"
        if not (sources := study.inputs.sources):
            return []
        with prefixed(where):
            code = self.maker.code("read_table", Needs(files=(*sources,), modules=(READER,)))
        trial = Trial(where, "biasvar.tables.plain.inspect_inputs", (sources,), code.digest)
        self.trials.run([trial])
        p, contains_origin, notes = self.trials[trial]
        with prefixed(where):
            study.adapt_to_table(p, contains_origin)
        return list(notes)

    def jobs(self, galleries: list[Gallery]) -> list[Job]:
        """Each job comes after those that make its inputs, and the report last."""
        config = self.config
        # What is quick to check comes first, and all of it, so that every mistake is named.
        steps: list[Callable[[], Any]] = [self._look]
        steps += [partial(self._points, name, entry) for name, entry in config.datasets.items()]
        steps += [partial(self._study, name) for name in config.studies]
        look, *planned = all_of(steps)
        points = dict(zip(config.datasets, planned, strict=False))
        shapes = self._table_shapes()
        entries = all_of(
            partial(self._dataset, name, job, shapes.get(name)) for name, job in points.items()
        )
        entries += planned[len(points) :]
        self.trials.run([trial for trials, _ in entries for trial in trials])
        jobs = [*points.values(), *(job for _, make_jobs in entries for job in make_jobs())]
        if config.geometry:
            settings = stages.geometry_settings(config.geometry, config.seed_of(config.geometry))
            jobs.append(self.maker.job("compute_geometry", "geometry", [], settings))
        size_of = {path: job.result_bytes for job in jobs for path in job.outputs[:1]}
        jobs += (self._plot(gallery, look, size_of) for gallery in galleries)
        return [*jobs, self._report(jobs, galleries, look)]

    def _look(self) -> Look:
        with prefixed("figures"):
            return look_of(self.config.figures)

    def _points(self, name: str, dataset: DatasetEntry) -> Job:
        needs = _to_read(dataset)
        with prefixed(f"datasets.{name}"):
            code = self.maker.code("read_table", needs).digest if needs.files else None
        function = "biasvar.tables.plain.points_by_class"
        files = stages.mixture_files(dataset).items()
        trials = {path: Trial(f"datasets.{name}", function, (file,), code) for path, file in files}
        self.trials.run(list(trials.values()))
        read = {path: self.trials[trial] for path, trial in trials.items()}
        with prefixed(f"datasets.{name}"):
            settings = stages.points_settings(dataset, self.config.seed_of(dataset), read)
        rule = "read_table" if dataset.is_table else "draw_dataset"
        return self.maker.job(rule, name, [], settings, needs)

    def _table_shapes(self) -> dict[str, Shape]:
        trials, function = {}, "biasvar.pipeline.checks.shape_of_table"
        for name, dataset in self.config.datasets.items():
            if dataset.is_table:
                seed = self.config.seed_of(dataset)
                modules = ("biasvar.datasets.validation",)
                needs = _add_splitter(replace(_to_read(dataset), modules=modules), dataset)
                with prefixed(f"datasets.{name}"):
                    code = self.maker.code("read_table", needs)
                arguments = stages.points_settings(dataset, seed), dataset.fold_spec, seed
                trials[name] = Trial(f"datasets.{name}", function, arguments, code.digest)
        # Trials are gathered, since each round of them starts a process.
        self.trials.run(list(trials.values()))
        return {name: Shape(*self.trials[trial]) for name, trial in trials.items()}

    def _dataset(
        self, name: str, points: Job, of_table: Shape | None
    ) -> tuple[list[Trial], Callable[[], Iterator[Job]]]:
        dataset = self.config.datasets[name]
        seed, source, stored = self.config.seed_of(dataset), points.settings, points.outputs[:1]
        shape = of_table or stages.generated_shape(source.source, dataset.fold_spec)
        points.result_bytes = 8 * (shape.rows + shape.test_rows) * shape.features
        points.memory_mb = memory.for_points(shape, dataset.is_table)
        with prefixed(f"datasets.{name}"):
            fit_settings = stages.fit_settings(dataset, shape, seed)
            # Without resampling, its grid still serves to try out and time the estimators.
            grid = stages.resample_grid(
                dataset, source.source, shape, seed, stored[0], digest(points.description)
            )
            resampling = (
                stages.resample_settings(dataset, shape, grid, seed) if dataset.resamples else None
            )
            simulation = Simulation(
                self.maker,
                f"datasets.{name}",
                f"resamples-of/{name}",
                grid,
                Needs(files=(*dataset.depends_on,)),
                table=(source, stored[0]) if dataset.is_table else None,
            )
        trials = simulation.trials(self.on_cluster, may_share=bool(dataset.resamples))

        def jobs() -> Iterator[Job]:
            fitted, listed = [*fit_settings.estimators, *fit_settings.curve], len(dataset.labels)
            needs = _add_splitter(replace(simulation.needs(fitted), messages=NOTES), dataset)
            fit = self.maker.job("fit_dataset", name, stored, fit_settings, needs)
            fit.seconds = simulation.seconds_to_cross_validate(self.trials, shape)
            fit.threads = SEARCH_THREADS if fit_settings.curve and shape.rows > 10_000 else 1
            fit.memory_mb, fit.result_bytes = memory.for_fit(shape, len(fitted), listed)
            yield fit
            if resampling:
                needs = simulation.summary_needs(resampling.framed)
                yield from simulation.jobs(self.trials, "resample_dataset", name, resampling, needs)

        return trials, jobs

    def _study(self, name: str) -> tuple[list[Trial], Callable[[], Iterator[Job]]]:
        study, where = self.config.studies[name], f"studies.{name}"
        needs = Needs(references=(*study.functions,), files=(*study.depends_on,))
        notes = self._read_inputs(name)
        with prefixed(where):
            grid = stages.study_grid(study, self.config.seed_of(study))
            self.maker.code("summarize_study", Needs(needs.references))  # names a missing file
            reads = list(study.inputs.sources)
            simulation = Simulation(self.maker, where, name, grid, needs, reads=reads)
            trials = simulation.trials(self.on_cluster, may_share=True)
        function = "biasvar.problems.answers.settled_answers"
        answers = Trial(where, function, ([cell.problem for cell in grid],))

        def jobs() -> Iterator[Job]:
            if study.functions:
                simulation.use(_with_answers(grid, self.trials[answers]))
            settings = stages.study_settings(study, grid, self.config.seed_of(study), notes)
            *blocks, summary = simulation.jobs(
                self.trials, "summarize_study", name, settings, simulation.summary_needs([])
            )
            summary.result_bytes = memory.study_bytes(settings)
            summary.memory_mb += memory.to_hold(summary.result_bytes, copies=3)
            yield from (*blocks, summary)

        return [answers, *trials] if study.functions else trials, jobs

    def _plot(self, gallery: Gallery, look: Look, size_of: dict[str, int]) -> Job:
        inputs = [self.maker.outputs(gallery.source_rule, name)[0] for name in gallery.sources]
        # A caption belongs to the report, so a change of one redraws nothing.
        drawn = {stem: replace(figure, caption="") for stem, figure in gallery.figures.items()}
        modules = [figure.draw for figure in drawn.values()]
        if "pdf" in self.config.figures.formats:
            modules.append("biasvar.figures.truetype")
        style = (look.style,) if look.style and Path(look.style).is_file() else ()
        needs = Needs(files=style, modules=(*modules,), messages=((look.language, IN_FIGURES),))
        settings, files = PlotSettings(drawn, look), gallery.files(self.config)
        code = self.maker.code("draw_figures", needs)
        job = Job(gallery.rule, gallery.name, "draw_figures", inputs, files, settings, code)
        job.memory_mb += memory.to_hold(sum(size_of[path] for path in inputs), copies=3)
        return job

    def _report(self, jobs: list[Job], galleries: list[Gallery], look: Look) -> Job:
        results = [path for job in jobs for path in job.outputs if path.endswith(".nc")]
        figures = {
            f"figures/{gallery.folder}/{stem}.png": figure
            for gallery in galleries
            for stem, figure in gallery.figures.items()
        }
        versions = {name: version(name) for name in ("matplotlib", "snakemake")}
        sources = sources_of(self.config) if self.config.report.source else {}
        em = look.dpi * look.font_size / 72
        config = masked_config(self.config.model_dump())
        settings = ReportSettings(config, figures, em, sources, versions)
        needs = Needs(with_templates=True, messages=((self.config.figures.language, IN_REPORT),))
        job = self.maker.job("write_report", "report", [*results, *figures], settings, needs)
        job.memory_mb += memory.to_hold(sum(earlier.result_bytes for earlier in jobs), copies=2)
        return job


def _to_read(dataset: DatasetEntry) -> Needs:
    return Needs(files=(*dataset.files,), messages=NOTES if dataset.is_table else ())


def _add_splitter(needs: Needs, dataset: DatasetEntry) -> Needs:
    if not (references := dataset.splitter_references):
        return needs
    files = (*needs.files, *dataset.depends_on)
    return replace(needs, references=(*needs.references, *references), files=files)


def _with_answers(grid: Grid[RandomDesign], answers: list[str]) -> Grid[RandomDesign]:
    cells = [
        Cell(cell.place, replace(cell.problem, planned_answers=answer))
        for cell, answer in zip(grid, answers, strict=True)
    ]
    return replace(grid, cells=cells)
