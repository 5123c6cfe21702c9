"""A dataset as stored: the points, their outcomes, and which are for testing."""

from collections.abc import Mapping

import pandas as pd
import xarray as xr

from biasvar.core.arrays import Array
from biasvar.datasets.settings import PointsSettings
from biasvar.problems.classes import Classes
from biasvar.problems.generated import GeneratedSource
from biasvar.storage.results import new_result, variable

SPLITS = "train", "test"


def new_points(
    attrs: Mapping[str, object],
    outcome: str,
    features: list[str],
    classes: list[str],
    samples: list[tuple[Array, Array]],
) -> xr.Dataset:
    """`samples` is (X, y) for training, then for testing if any. Without classes y is a number."""
    variables = {"feature": variable("feature", features, "feature")}
    if classes:
        variables["class"] = variable("class", classes, "class label")
    for split, (X, y) in zip(SPLITS, samples, strict=False):
        variables[f"{split}_x"] = variable(f"{split}_row feature", X, f"{split} points")
        meaning = "position in `class`" if classes else outcome
        variables[f"{split}_y"] = variable(f"{split}_row", y, meaning)
    return new_result("dataset", {**attrs, "outcome": outcome}, variables)


def draw_points(settings: PointsSettings[GeneratedSource]) -> xr.Dataset:
    source = settings.source
    samples = [source.sample("train"), source.sample("test")]
    means, classes, priors, covariances = source.classes.components
    assert covariances is not None
    features = [f"x{number + 1}" for number in range(source.classes.dimension)]
    labels = list(map(str, range(len(priors))))
    points = new_points(settings.provenance.attrs, "y", features, labels, samples)
    for name, dims, values in (
        ("means", "component feature", means),
        ("covariances", "component feature other_feature", covariances[classes]),
        ("classes", "component", classes),
    ):
        points[f"component_{name}"] = variable(dims, values, f"{name} of the Gaussian components")
    return points.assign(prior=variable("class", priors, "chance of the class"))


def groups_of(points: xr.Dataset) -> Array | None:
    return points["train_group"].values if "train_group" in points else None


def distribution_of(points: xr.Dataset) -> Classes | None:
    """That which the points were drawn from, if it is known."""
    if "prior" not in points:
        return None
    of_class = [
        points.isel(component=points["component_classes"] == c)
        for c in range(points.sizes["class"])
    ]
    means = [components["component_means"].values.tolist() for components in of_class]
    covariances = [
        components["component_covariances"].values[0].tolist() for components in of_class
    ]
    return Classes(means, covariances, points["prior"].values.tolist(), points.sizes["feature"])


def points_table(points: xr.Dataset) -> pd.DataFrame:
    """A row for each point: its features, its outcome, and `train` or `test`."""
    outcome, parts = points.attrs["outcome"], []
    for split in SPLITS:
        if f"{split}_y" in points:
            y = points[f"{split}_y"]
            part = pd.DataFrame(points[f"{split}_x"].values, columns=points["feature"].values)
            labels = points["class"].isel({"class": y}) if "class" in points.dims else y
            part.insert(part.shape[1], outcome, labels.values)
            part.insert(part.shape[1], "split_" if "split" in part else "split", split)
            parts.append(part)
    return pd.concat(parts, ignore_index=True)
