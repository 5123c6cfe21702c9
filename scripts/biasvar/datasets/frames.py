"""Maps and errors on fresh samples, for the slider for k and the figure of many boundaries."""

import numpy as np

from biasvar.core.batch import Coding
from biasvar.datasets.plane import Plane
from biasvar.datasets.row_losses import usual_losses
from biasvar.engine.fitting import Fitter
from biasvar.estimators.family import Estimator
from biasvar.problems.fresh_sets import FreshSets
from biasvar.storage.results import Variables, variable

FRAMES, SIDE = 10, 120


def frames(fresh: FreshSets, estimators: list[Estimator]) -> Variables:
    """`estimators` are least squares, then k-NN for each k."""
    (train_x, y), (test_x, test_y) = fresh.source.sample("train"), fresh.source.sample("test")
    samples = [train_x, *map(fresh.sample, range(FRAMES - 1))]
    plane = Plane.through(np.vstack(samples), np.tile(y, FRAMES), ["x1", "x2"])
    ticks = plane.ticks(SIDE)
    grid = plane.grid(ticks)
    coding = Coding(fresh.classes)  # the maps show probabilities, whatever the loss
    fitter = Fitter(estimators, coding, fresh.standardize, fresh.source.seed)
    surfaces, predicted, train, test = [], [], [], []
    for X in samples:
        values = fitter.predict(X, y, np.vstack([grid, X, test_x]), "a frame")
        on_grid, on_train, on_test = np.split(values, [len(grid), len(grid) + len(X)])
        surfaces.append(on_grid.T.reshape(-1, SIDE, SIDE).astype(np.float32))
        predicted.append(coding.decide(on_train).T)
        train.append(usual_losses(coding, on_train, y).mean(0))
        test.append(usual_losses(coding, on_test, test_y).mean(0))
    ks = [estimator.params.get("k", 0) for estimator in estimators]
    surface_dims = "frame frame_k grid_y grid_x"
    return {
        "frame_k": variable("frame_k", ks, "number of neighbours; 0 is least squares"),
        "grid_x": variable("grid_x", ticks[0], "position on the map"),
        "grid_y": variable("grid_y", ticks[1], "position on the map"),
        "frame_x": variable(
            "frame row axis", samples, "training samples; the first is the dataset"
        ),
        "frame_y": variable("row", y, "their classes"),
        "frame_surface": variable(surface_dims, surfaces, "score; class 1 above 0.5"),
        "frame_predicted": variable(
            "frame frame_k row", predicted, "the classes that the fit gives"
        ),
        "frame_train_error": variable("frame frame_k", train, "training error rate"),
        "frame_test_error": variable("frame frame_k", test, "test error rate"),
    }
