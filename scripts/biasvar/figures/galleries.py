"""The figures that a config makes, and the job that draws each set of them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from biasvar.config.expansion import WithEstimators
from biasvar.config.mistakes import unknown_key
from biasvar.config.root import Config
from biasvar.config.study import Study
from biasvar.core.errors import BiasvarError, prefixed
from biasvar.figures.catalog import Catalog, Figures
from biasvar.storage.contents import Contents, Member


class Gallery(NamedTuple):
    """The figures that one job draws, from the results that one rule made for some names."""

    rule: str
    name: str
    folder: str
    figures: Figures
    source_rule: str
    sources: list[str]

    def files(self, config: Config) -> list[str]:
        formats = sorted({"png", *config.figures.formats})
        return [f"figures/{self.folder}/{stem}.{end}" for stem in self.figures for end in formats]


def galleries(config: Config) -> list[Gallery]:
    catalog = Catalog(config.figures.language)
    found = [
        *_of_datasets(config, catalog),
        *_of_geometry(config, catalog),
        *_of_studies(config, catalog),
    ]
    _retitle(found, config.figures.titles if isinstance(config.figures.titles, dict) else {})
    return found


def _members(entry: WithEstimators) -> list[Member]:
    return [
        Member(estimator.label, estimator.name, estimator.params, not estimator.model)
        for estimator in entry.expanded
    ]


def _of_datasets(config: Config, catalog: Catalog) -> Iterator[Gallery]:
    for name, dataset in config.datasets.items():
        contents = Contents(dataset.recorded(), _members(dataset))
        folder, seed = f"datasets/{name}", config.seed_of(dataset)
        with prefixed(f"datasets.{name}.estimators"):
            figures = catalog.of_fit(contents, seed)
        if figures:
            yield Gallery("plot_fit", name, folder, figures, "fit_dataset", [name])
        if dataset.resamples:
            figures = catalog.of_resamples(contents, seed, dataset.has_frames)
            yield Gallery("plot_resamples", name, folder, figures, "resample_dataset", [name])


def _of_geometry(config: Config, catalog: Catalog) -> Iterator[Gallery]:
    if geometry := config.geometry:
        figures = catalog.of_geometry(Contents(geometry.recorded()), config.seed_of(geometry))
        yield Gallery(
            "plot_geometry", "geometry", "geometry", figures, "compute_geometry", ["geometry"]
        )


def _of_studies(config: Config, catalog: Catalog) -> Iterator[Gallery]:
    compared: dict[str, dict[str, Contents]] = defaultdict(dict)
    distances, together = [], _sharing_histograms(config, catalog)
    for name, study in config.studies.items():
        figures = catalog.of_study(contents := _contents(study))
        if name in together:
            del figures["predictions"]
        if study.plot:
            with prefixed(f"studies.{name}.plot"):
                figures["bias_variance"] = catalog.chosen(
                    figures["bias_variance"], study.plot, contents
                )
        if distance := figures.get("neighbor_distance"):
            # Distances do not depend on the target, so one figure serves studies that differ in it.
            if (subject := [distance.view, _neighborhoods(contents)]) in distances:
                del figures["neighbor_distance"]
            distances.append(subject)
        yield Gallery("plot_study", name, f"studies/{name}", figures, "summarize_study", [name])
        if study.compare_in:
            compared[study.compare_in][name] = contents
    for name, studies in compared.items():
        figures = {name: catalog.of_comparison(studies)}
        yield Gallery(
            "plot_comparison", name, "comparisons", figures, "summarize_study", [*studies]
        )
    if together and (histograms := catalog.of_histograms(together)):
        figures = {"predictions": histograms}
        yield Gallery(
            "plot_comparison", "predictions", "comparisons", figures, "summarize_study", [*together]
        )


def _contents(study: Study) -> Contents:
    return Contents(study.recorded(), _members(study), study.axes, study.loss, study.terms)


def _sharing_histograms(config: Config, catalog: Catalog) -> dict[str, Contents]:
    """The first few studies that differ only in their target get one figure, on one scale."""
    together: dict[str, Contents] = {}
    for name, study in config.studies.items():
        if study.compare_in == "predictions":
            return {}
        more = together | {name: _contents(study)}
        is_alike = all(_neighborhoods(c) == _neighborhoods(more[name]) for c in more.values())
        if len(more) <= 3 and is_alike and catalog.of_histograms(more):
            together = more
    return together if len(together) > 1 else {}


def _neighborhoods(study: Contents) -> list[object]:
    design = [study.keys[key] for key in ("inputs", "at", "design")]
    return [*design, study.grid, [member.label for member in study.of_family("knn")]]


def _retitle(planned: list[Gallery], titles: dict[str, str]) -> None:
    places = {
        f"{gallery.folder}/{stem}": (gallery.figures, stem)
        for gallery in planned
        for stem in gallery.figures
    }
    for path, title in titles.items():
        if not (place := places.get(path.removeprefix("figures/").removesuffix(".png"))):
            raise BiasvarError(f"figures.titles: {unknown_key(path, [*places])}")
        figures, stem = place
        figures[stem] = replace(figures[stem], view=replace(figures[stem].view, title=title))
