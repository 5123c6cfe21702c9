"""Colours by their meaning, which is the same in every figure."""

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_hex, to_rgb
from matplotlib.typing import ColorType

# Classes have Okabe and Ito's colours, which stay distinct under colour blindness. Curves of
# other meanings also differ in their markers, and bear their names.
CLASSES = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555", "#B8A900"
DEFAULTS = {
    "error": "#C1272D",
    "validation": "#0F6FC6",
    "training": "#DD9500",
    "bias": "#00898C",
    "variance": "#7B4FB5",
    "variance_helps": "#C3A9E8",
    "noise": "#9A9A9A",
    "least_squares": "#8C510A",
    "knn": "#332288",
    "ridge": "#117733",
    "lasso": "#2A8FDB",
    "polynomial": "#AA4499",
    "kernel": "#3FA7C9",
}
USERS_ESTIMATORS = "#E4572E", "#4C6A92", "#76A21E", "#882255", "#C99700", "#2F4F4F"
MARKERS = "os^DvPX*<"
OF_TERM = {"bias2": "bias", "bias_and_noise": "bias", "train_error": "training"}
OF_TERM |= {"cv_error": "validation", "bayes_error": "noise", "mean_prediction": "bias"}
OF_TERM |= dict.fromkeys(("mse", "epe", "loss", "test_error"), "error")
OF_TERM |= {"variance_hurts": "variance", "variance_inputs": "variance"}
OF_TERM |= {"variance_noise": "variance_helps"}


class Palette:
    """`chosen` replaces colours by their meanings, or as a list in the order of their first use."""

    def __init__(self, chosen: dict[str, ColorType] | list[ColorType]) -> None:
        self.ink = to_hex(mpl.rcParams["text.color"])
        self.paper = to_hex(mpl.rcParams["axes.facecolor"])
        self._is_dark = np.mean(to_rgb(self.paper)) < 0.4
        self._in_order = chosen if isinstance(chosen, list) else []
        ours = {meaning: self._legible(color) for meaning, color in DEFAULTS.items()}
        self._known = {} if isinstance(chosen, list) else ours | {"truth": self.ink} | chosen

    def __call__(self, meaning: str, otherwise: ColorType | None = None) -> str:
        meaning = OF_TERM.get(meaning, meaning)
        if self._in_order:
            self._known.setdefault(meaning, self._in_order[len(self._known) % len(self._in_order)])
        return to_hex(self._known.get(meaning, self._legible(otherwise or self.ink)))

    def knows(self, term: str) -> bool:
        return OF_TERM.get(term, term) in DEFAULTS

    def _legible(self, color: ColorType) -> ColorType:
        """Our colours are for white paper, so on dark paper the dark ones are made paler."""
        brightness = np.dot(to_rgb(color), (0.3, 0.6, 0.1))
        if not self._is_dark or brightness >= 0.55:
            return color
        return _mixed(to_hex(color), "#ffffff", 0.45 / (1 - brightness))

    def of_class(self, number: int) -> str:
        return self(f"class_{number}", CLASSES[number % len(CLASSES)])

    def tint(self, number: int) -> str:
        """For the region of a class."""
        return self.faded(self.of_class(number), 0.3 if self._is_dark else 0.13)

    def of_other_estimator(self, number: int, family: str | None) -> str:
        """For the user's, and for a built-in family that has no colour of its own."""
        return self(family or f"user's {number}", USERS_ESTIMATORS[number % len(USERS_ESTIMATORS)])

    def in_order(self, position: int, count: int) -> str:
        """For the values of a sweep, from light to dark."""
        share = 0.72 * (1 - position / (count - 1)) if count > 1 else 0.25
        return self(f"value {position}", mpl.colormaps["viridis"](share))

    def faded(self, color: str, strength: float) -> str:
        return _mixed(color, self.paper, strength)

    def rim(self, color: str) -> str:
        return _mixed(color, self.ink, 0.45)

    def for_text(self, color: str) -> str:
        """Thin letters need more contrast than a line does."""
        is_faint = abs(np.mean(to_rgb(color)) - np.mean(to_rgb(self.paper))) < 0.55
        return _mixed(color, self.ink, 0.65) if is_faint else color


def _mixed(color: str, other: str, share: float) -> str:
    return to_hex(tuple(share * np.array(to_rgb(color)) + (1 - share) * np.array(to_rgb(other))))


def marker(position: int) -> str:
    return MARKERS[position % len(MARKERS)]
