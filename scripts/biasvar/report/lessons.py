"""The studies that the lesson explains: known by their design, and only if the numbers agree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from biasvar.analysis.analysis import Analysis
from biasvar.analysis.gaps import is_clear
from biasvar.analysis.trends import course, crossing
from biasvar.report.stored import NEAREST, Results
from biasvar.text import describe
from biasvar.text.numbers import number, significant

ORDER = "one_dimension", "bump", "cubic", "noisy_linear", "noisy_cubic", "step", "classes"
Values = dict[str, object]  # those that its paragraph quotes


class Lesson(NamedTuple):
    key: str
    values: Values


def in_order(studies: Results) -> dict[str, Lesson | None]:
    """Each lesson's first study, by name, and then all the others."""
    found: dict[str, tuple[str, Lesson]] = {}
    for name, study in studies.items():
        for lesson in _lessons_of(study):
            found.setdefault(lesson.key, (name, lesson))
    taught: dict[str, Lesson | None] = dict(found[key] for key in ORDER if key in found)
    return taught | {name: None for name in studies if name not in taught}


def _lessons_of(study: Analysis) -> Iterator[Lesson]:
    contents = study.contents
    keys, labels = contents.keys, [member.label for member in contents.members]
    swept = [dim for dim, values in contents.grid.items() if len(values) > 1]
    if keys.get("classes") and swept == ["dimension"] and contents.loss == "zero_one":
        yield from _of_classes(study, keys["classes"])
    if "bias2" not in contents.terms.names() or not isinstance(keys["noise_sd"], int | float):
        return
    if swept == ["dimension"] and describe.is_at_cube_centre(keys | {"noise_sd": 0}):
        if labels == [NEAREST] and not keys["noise_sd"]:
            yield from _of_one_neighbor(study, keys["target"])
        elif labels == ["least_squares", NEAREST] and keys["noise_sd"]:
            yield from _of_two_methods(study, keys["target"], keys["noise_sd"])
    elif not swept and len(contents.of_family("knn")) == len(labels) > 2:
        is_over_all_x = isinstance(keys["at"], dict) and "random" in keys["at"]
        if is_over_all_x:
            yield from _of_many_k(study, keys)


def _of_one_neighbor(study: Analysis, target: str) -> Iterator[Lesson]:
    ends = study.places("mse").iloc[[0, -1]]
    bias2, variance = (study.known(term, ends).value[-1] for term in ("bias2", "variance"))
    if (target == "bump" and bias2 > variance) or (target == "cubic" and variance > bias2):
        values: Values = {"n": number(ends["n_train"].iloc[0]), "p": ends["dimension"].tolist()}
        values |= {"bias2": significant(bias2, 2), "variance": significant(variance, 2)}
        for name in "distance", "mean_prediction":
            values[name] = [significant(value, 2) for value in study.estimates(name, ends)[0]]
        yield Lesson(target, values)


def _of_two_methods(study: Analysis, target: str, noise_sd: float) -> Iterator[Lesson]:
    places = study.places("mse")
    plane, neighbor = places[::2], places[1::2]
    is_better = is_clear(study.gaps("mse", neighbor, plane))
    is_below_noise = study.known("mse", plane).value < noise_sd**2
    if target in ("linear", "cubic") and (is_better & is_below_noise).all():
        ends = neighbor.iloc[[0, -1]]
        values: Values = {"bias2": significant(study.known("bias2", plane).value[-1], 2)}
        values["p"] = ends["dimension"].tolist()
        values["ratio"] = [significant(ratio) for ratio in study.to_rank("epe_ratio", ends)]
        yield Lesson(f"noisy_{target}", values)


def _of_classes(study: Analysis, classes: describe.Keys) -> Iterator[Lesson]:
    places, contents = study.places("loss"), study.contents
    p, neighbors = contents.grid["dimension"], contents.of_family("knn")
    is_in_plane = p[0] == 2 and np.shape(classes["means"]) == (2, 2) and not classes["components"]
    if not (is_in_plane and neighbors and len((classes["covariances"] or [p[:2]])[0]) == 2):
        return
    local, linear = (
        places[places["estimator"] == label] for label in (neighbors[-1].label, "least_squares")
    )
    if len(linear) == len(local) and (found := crossing(study, "loss", local, linear)):
        values: Values = {"p": [p[0], p[-1]], "behind": p[found.first_behind]}
        values["estimator"] = f"{neighbors[-1].params['k']}-NN"
        values["bayes"] = significant(study.known("noise", local).value.mean(), 2)
        for name, rows in ("local", local), ("linear", linear):
            values[name] = [significant(v, 2) for v in study.known("loss", rows).value[[0, -1]]]
        yield Lesson("classes", values)


def _of_many_k(study: Analysis, keys: describe.Keys) -> Iterator[Lesson]:
    places = study.places("mse")
    (kind, turn), variance = course(study, "mse", places), course(study, "variance", places)
    if kind != "dips":
        return
    best = study.result.isel(estimator=turn)
    p, share = best["dimension"].item(), best["bias2"].item() / best["mse"].item()
    values: Values = {"k": number(best["k"].item()), "p": p, "n": number(best["n_train"].item())}
    if p == 1 and keys["noise_sd"] and keys["target"] == "bump":
        if variance.kind == "dips":
            least, last = study.known("variance", places).value[[variance.turn, -1]]
            ks = study.result["k"].values[[variance.turn, -1]]
            values |= {"rise": last / least - 1, "from_k": number(ks[0]), "to_k": number(ks[1])}
        yield Lesson("one_dimension", values)
    elif p > 2 and keys["target"] == "step" and share > 0.5 and variance.kind == "falls":
        yield Lesson("step", values | {"share": share})
