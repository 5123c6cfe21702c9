"""What each estimator predicts over a plane through the training points."""

import numpy as np
import xarray as xr

from biasvar.core.arrays import Array
from biasvar.core.batch import Coding
from biasvar.core.streams import stream
from biasvar.datasets.plane import Plane
from biasvar.datasets.points import distribution_of
from biasvar.storage.results import Variables, variable

MAX_SHOWN = 2000  # training points drawn on a map


def _ticks_per_side(estimators: int, rows: int, features: int) -> int:
    """Fewer where each place on the map costs more, to predict or to store."""
    if features > 1000:
        return 50
    if estimators > 20 or features > 100 or rows * features > 10**5:
        return 120
    return 400 if features <= 2 else 250


class Maps:
    """`places` are where the fits must predict: the grid, then under each point that is shown."""

    def __init__(self, points: xr.Dataset, estimators: int, seed: int) -> None:
        X, self._y = points["train_x"].values, points["train_y"].values
        self._plane = Plane.through(X, self._y, points["feature"].values.tolist())
        self._classes = distribution_of(points)
        self._side = _ticks_per_side(estimators, *X.shape)
        self._ticks = self._plane.ticks(self._side)
        self._shown = stream(seed, "shown").permutation(len(X))[:MAX_SHOWN]
        under = self._plane.at(self._plane.positions[self._shown])
        self.places = np.vstack([self._plane.grid(self._ticks), under])

    def variables(self, at_places: Array, fitted: Array, coding: Coding) -> Variables:
        """Both are (points, estimators); `fitted` is at the training rows."""
        plane, side, shown = self._plane, self._side, self._shown
        surfaces = at_places[: side**2].T.reshape(-1, side, side).astype(np.float32)
        predicted = coding.decide(fitted[shown])
        agreement = (coding.decide(np.nan_to_num(at_places[side**2 :])) == predicted).mean(0)
        agreement[np.isnan(at_places).any(0)] = np.nan  # an estimator that refuses the map's points
        is_wrong = (self._y[shown] != predicted.T).astype(np.int8)
        meaning = "predicted class number" if coding.classes > 2 else "score; class 1 above 0.5"
        agrees = "share of the shown points that lie in the region of their predicted class"
        variables = {
            "grid_x": variable("grid_x", self._ticks[0], plane.names[0]),
            "grid_y": variable("grid_y", self._ticks[1], plane.names[1]),
            "surface": variable("estimator grid_y grid_x", surfaces, meaning),
            "shown_x": variable("shown axis", plane.positions[shown], "training points on the map"),
            "shown_y": variable("shown", self._y[shown], "their positions in `class`"),
            "shown_wrong": variable(
                "estimator shown", is_wrong, "1 where the fit misclassifies them"
            ),
            "shown_predicted": variable(
                "estimator shown", predicted.T, "the class that it gives them"
            ),
            "map_agreement": variable("estimator", agreement, agrees),
        }
        variables["grid_x"].attrs["kind"], variables["grid_y"].attrs["kind"] = plane.kinds
        if classes := self._classes:
            chances = classes.posterior(self.places[: side**2])
            bayes = chances.argmax(1) if coding.classes > 2 else chances[:, 1]
            variables["bayes_surface"] = variable(
                "grid_y grid_x",
                bayes.reshape(side, side).astype(np.float32),
                "number of the likeliest class" if coding.classes > 2 else "P(class 1 | x)",
            )
            error, se = classes.bayes_error()
            variables["bayes_error"] = variable("", error, "Bayes error rate")
            variables["bayes_error_se"] = variable("", se, "its standard error; 0 if it is exact")
        return variables
