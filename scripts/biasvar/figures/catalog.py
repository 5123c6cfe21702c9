"""Which figures an entry has, what draws each of them, and its caption."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from biasvar.config.fields import check_distinct
from biasvar.config.figures import Plot
from biasvar.core.errors import BiasvarError
from biasvar.figures.settings import BAYES, FigureSettings, View
from biasvar.figures.views import with_view
from biasvar.losses.registry import usual_loss
from biasvar.storage.contents import Contents
from biasvar.text import describe
from biasvar.text.describe import Describer
from biasvar.text.names import Names

Figures = dict[str, FigureSettings]  # by the stems of their files; the main one first
Axis = str | dict[str, str]  # a swept key, or an entry of estimators with its parameter
MOST_MAPS = 6  # for one entry of estimators
FEW_ESTIMATORS = 3  # which a figure shows all of, and not each method at its best
ESL_MAPS = {"least_squares": "2.1", "knn(k=15)": "2.2", "knn(k=1)": "2.3"}
ESL_STUDIES = {"bump": "2.7", "cubic": "2.8"}


def slug(label: str) -> str:
    """`knn(k=15)` becomes `knn_k15`."""
    return re.sub(r"[^\w.-]+", "_", label.replace("=", "")).strip("_")[:120]


def study_axes(study: Contents) -> dict[str, Axis]:
    """What the study sweeps, by name; the first is the main horizontal axis."""
    grid = {"dimension": study.grid["dimension"]} | study.grid
    if len(grid["n_train"]) > 2 * len(grid["dimension"]):
        grid = study.grid  # N is then the sweep that the study is about
    axes: dict[str, Axis] = {
        name: name
        for name, values in grid.items()
        if len(values) > 1 and not isinstance(values[0], str)
    }
    for entry, parameters in study.varied.items():
        for parameter in parameters:
            if study.is_numeric(entry, parameter):
                axes[slug(f"{entry}_{parameter}")] = {entry: parameter}
    return axes


class Catalog:
    def __init__(self, language: str) -> None:
        self.words = Describer(language)

    def _figure(
        self,
        draw: str,
        caption: str,
        esl: str | None = None,
        view: View | None = None,
        **options: object,
    ) -> FigureSettings:
        after = self.words("caption.after", figure=esl) if esl else ""
        caption = self.words.sentences([caption, after])
        return FigureSettings(f"biasvar.figures.{draw}", options, caption, view or View())

    def of_fit(self, dataset: Contents, seed: int, most_maps: int = MOST_MAPS) -> Figures:
        keys, names = dataset.keys, Names(self.words, dataset)
        words = self.words.of_loss(usual_loss(not keys.get("response")))
        is_esl, figures = keys["kind"] == "mixture", []
        if not keys.get("response"):
            for label in _mapped(dataset, most_maps):
                caption = words("caption.map", estimator=names.title(label, inline=True), seed=seed)
                esl = ESL_MAPS.get(label) if is_esl else None
                figures.append(
                    (slug(label), self._figure("maps.decision_map", caption, esl, label=label))
                )
            if keys["kind"] == "table":
                figures.append(
                    ("confusion", self._figure("fit.confusion", words("caption.confusion")))
                )
            else:
                esl = "2.5" if is_esl else None
                figures.append(
                    (
                        "bayes",
                        self._figure("maps.decision_map", words("caption.bayes"), esl, label=BAYES),
                    )
                )
        if dataset.of_family("knn"):
            caption, esl = words("caption.error_vs_k", seed=seed), "2.4" if is_esl else None
            figures.append(("error_vs_k", self._figure("fit.error_vs_k", caption, esl)))
        try:
            check_distinct(
                [*(stem for stem, _ in figures), "decomposition", "learning_curve", "boundaries"],
                "figures",
            )
        except ValueError as error:
            raise BiasvarError(f"{error}; rename the estimator") from None
        return dict(figures)

    def of_resamples(self, dataset: Contents, seed: int, has_frames: bool) -> Figures:
        if dataset.keys.get("n_train"):
            caption = self.words("caption.learning_curve", seed=seed)
            return {"learning_curve": self._figure("learning.learning_curve", caption)}
        caption = self.words("caption.decomposition", seed=seed)
        figures = {"decomposition": self._figure("bars.decomposition", caption)}
        if has_frames:
            figures["boundaries"] = self._figure(
                "maps.boundaries", self.words("caption.boundaries")
            )
        return figures

    def of_maps(self, figures: Figures, names: Sequence[str]) -> FigureSettings:
        """Some maps of a fit, side by side."""
        if others := [name for name in names if "label" not in figures[name].options]:
            raise BiasvarError(f"only maps can stand side by side, and '{others[0]}' is none")
        return self._figure(
            "maps.side_by_side", "", labels=[figures[name].options["label"] for name in names]
        )

    def of_histograms(self, studies: dict[str, Contents]) -> FigureSettings | None:
        """If all have one estimator and one test point, and the same one sweep."""
        first = next(iter(studies.values()))
        swept = [dim for dim, values in first.grid.items() if len(values) > 1]
        for study in studies.values():
            is_alike = (study.grid, study.members) == (first.grid, first.members)
            if not (is_alike and study.has_mean_prediction and len(study.members) == 1):
                return None
        if len(swept) != 1 or swept[0] not in study_axes(first):
            return None
        caption = self.words("caption.histograms")
        return self._figure("histograms.predictions", caption, along=swept[0], names=[*studies])

    def of_geometry(self, geometry: Contents, seed: int) -> Figures:
        drawn = {
            "edge_length": ("geometry", "2.6"),
            "subcube": ("sketches", "2.6"),
            "nearest_neighbor": ("sketches", "2.7"),
            "empty_center": ("geometry", None),
            "sampling_density": ("geometry", None),
        }
        if "n_ball" in geometry.keys:  # a result of format 1 lacks their numbers
            drawn |= {"median_distance": ("geometry", None), "bump_neighbor": ("sketches", "2.7")}
        return {
            stem: self._figure(f"{module}.{stem}", self.words(f"caption.{stem}", seed=seed), esl)
            for stem, (module, esl) in drawn.items()
        }

    def of_study(self, study: Contents) -> Figures:
        words, keys = self.words.about(study), study.keys
        axes, figures = study_axes(study), Figures()
        for name, axis in axes.items():
            along = axis if isinstance(axis, str) else next(iter(axis.values()))
            caption = words("caption.errors", x=words.symbol(along), target=words.target(keys))
            stem = f"bias_variance_{name}" if figures else "bias_variance"
            figures[stem] = self._figure(
                "study.curves_of", caption, _in_esl(study, name), View(axis)
            )
        main = next(iter(axes.values()), None)
        if isinstance(main, str):
            figures |= self._along_main_axis(study, main)
        elif main is None or len(study.entries) > 1:
            # No curve shows all the estimators, so set them side by side.
            figure = self._figure("bars.side_by_side", words("caption.side_by_side"))
            figures["estimators" if figures else "bias_variance"] = figure
        if histograms := self.of_histograms({"": study}):
            figures["predictions"] = histograms
        # A held-out error is an average over the inputs, and says nothing of other test points.
        is_average = isinstance(keys["at"], dict) and keys["at"].keys() == {"random"}
        for entry in study.tuned:
            for stem in ["choices", "held_out"] if is_average else ["choices"]:
                caption = words(
                    f"caption.{stem}", estimator=Names(words, study).entry(entry, inline=True)
                )
                figures[slug(f"{stem}_{entry}")] = self._figure(
                    f"tuning.{stem}", caption, entry=entry
                )
        if keys["train_error"] and main:
            parameters = {
                entry: name
                for axis in axes.values()
                if isinstance(axis, dict)
                for entry, name in axis.items()
            }
            terms = [study.terms.whole, "train_error", *study.terms.names("level")]
            figures["train_test"] = self._finding(
                study, "training", View(parameters or main, terms)
            )
        if (
            1 in study.grid["dimension"]
            and not study.has_one_point
            and "bias2" in study.terms.names()
        ):
            figures["fits"] = self._figure("study_fits.fits", words("caption.fits"))
        return figures

    def _finding(
        self, study: Contents, kind: str, view: View, esl: str | None = None
    ) -> FigureSettings:
        caption = self.words.of_loss(study.loss)(f"caption.{kind}")
        return self._figure("study.curves_of", caption, esl, view, kind=kind)

    def _along_main_axis(self, study: Contents, axis: str) -> Figures:
        figures, is_alone = Figures(), not study.keys["compare_in"]
        if study.of_family("knn") and not study.keys.get("classes"):
            esl = "2.7" if _in_esl(study, axis) == "2.7" else None
            figures["neighbor_distance"] = self._finding(
                study, "distance", View(axis, ["distance"]), esl
            )
        if len(study.members) == 1 and study.has_mean_prediction:
            view = View(axis, ["mean_prediction", "truth"])
            figures["mean_prediction"] = self._finding(study, "mean_prediction", view)
        if len(study.entries) > 1 and is_alone and "epe" in study.terms.names():
            view = View(axis, ["epe_ratio"])
            figures["epe_ratio"] = self._figure(
                "study.ratio", self.words("caption.ratio"), None, view
            )
        if len(study.members) > 1 and is_alone:
            is_few = len(study.members) <= FEW_ESTIMATORS
            figures["best"] = self._finding(
                study, "all" if is_few else "best", View(axis, [study.terms.error])
            )
        return figures

    def chosen(self, figure: FigureSettings, asked: Plot, contents: Contents) -> FigureSettings:
        """The figure in the view that the user asks for."""
        figure = with_view(figure, asked, contents)
        return (
            replace(figure, caption=self.words("caption.chosen")) if asked.x or asked.y else figure
        )

    def of_comparison(self, studies: dict[str, Contents]) -> FigureSettings:
        axes = {
            name: next(iter(study_axes(study).values()), None) for name, study in studies.items()
        }
        axis, first = next(iter(axes.values())), next(iter(studies.values()))
        for name, study in studies.items():
            is_alike = isinstance(axis, str) and axes[name] == axis
            if not is_alike or len(study.members) < 2 or "epe" not in study.terms.names():
                raise BiasvarError(
                    f"studies.{name}.compare_in needs squared loss, two estimators, and a sweep "
                    "over dimensions (or else n_train) like the other studies in the figure"
                )
        is_esl = [member.label for member in first.members] == ["least_squares", "knn(k=1)"]
        is_esl &= first.keys["target"] in ("linear", "cubic") and axis == "dimension"
        view, caption = View(axis, ["epe_ratio"]), self.words("caption.ratio")
        return self._figure(
            "study.ratio", caption, "2.9" if is_esl else None, view, names=[*studies]
        )


def _mapped(dataset: Contents, most: int) -> Iterator[str]:
    """Of a long sweep, its ends and some between, more of them near its start."""
    for members in dataset.entries.values():
        count, position = len(members), -1
        for step in range(min(count, most)):
            spread = round(count ** (step / (most - 1))) - 1 if count > most else step
            position = max(position + 1, spread)
            yield members[position].label


def _in_esl(study: Contents, axis: str) -> str | None:
    """The book's figure of this design, if it has one."""
    keys, labels = study.keys, [member.label for member in study.members]
    if axis == "dimension" and "knn(k=1)" in labels and describe.is_at_cube_centre(keys):
        return ESL_STUDIES.get(str(keys["target"]))
    is_step = keys["target"] == "step" and keys["inputs"].get("low") == 0
    return "7.3" if is_step and not study.has_one_point and axis == "knn_k" else None
