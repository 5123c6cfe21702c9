"""Choosing an axis's scale, and its ticks."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from numpy.typing import ArrayLike

from biasvar.core.arrays import Array
from biasvar.text.numbers import rounded, superscript, typeset

FLATTENED = 12  # a curve this many times lower than the highest value cannot be read


class Numbers(ticker.Formatter):
    """Each tick holds its whole value, so that no offset stands in a corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        if axis.get_scale() == "log" and (low < 1e-4 or high > 1e6) and np.log10(x) % 1 == 0:
            return f"10{superscript(round(np.log10(x)))}" if x != 1 else "1"
        if axis.get_scale() == "linear" and abs(x) < 1e-9 * (high - low):
            return "0"
        return typeset(f"{x:,.12g}")


def set_scale(axes: Axes, name: str, scale: str, **options: float) -> None:
    """`name` is x or y. The limits should be known by now."""
    axis, set_to = (axes.xaxis, axes.set_xscale) if name == "x" else (axes.yaxis, axes.set_yscale)
    set_to(scale, **options)
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(Numbers())
    if scale == "log":
        decades = np.ptp(np.log10(axis.get_view_interval()))
        if decades < 2.7:
            steps = ticker.LogLocator(subs=(1, 2, 5), numticks=99)
            axis.set_major_locator(steps if decades > 0.8 else ticker.AutoLocator())


def spans_decades(curves: Sequence[Array]) -> bool:
    """Whether a linear axis would flatten a whole curve, or most of the values."""
    positive = [curve[np.isfinite(curve) & (curve > 0)] for curve in curves]
    positive = [curve for curve in positive if len(curve)]
    if not positive:
        return False
    values = np.concatenate(positive)
    return bool(
        values.max() > FLATTENED * min(np.median(values), *(curve.max() for curve in positive))
    )


def log_y(axes: Axes, values: Array, parts: Array) -> None:
    """It covers the values, and their parts down to a hundredth of the least value."""
    values, parts = (
        array[np.isfinite(array) & (array > 0)] for array in (values, np.append(parts, values))
    )
    if len(values):
        low, high = parts[parts >= values.min() / 100].min(), parts.max()
        margin = max((high / low) ** 0.09, 1.05)
        axes.set_ylim(low / margin, high * margin)
    set_scale(axes, "y", "log")


def _is_log_grid(values: Array) -> bool:
    """Whether they spread more evenly over a logarithmic axis."""
    if len(values) < 3 or values[-1] < 8 * values[0]:
        return len(values) == 2 and bool(values[-1] >= 100 * values[0])
    plain, logs = np.diff(values), np.diff(np.log(values))
    return bool(logs.max() / logs.sum() < plain.max() / plain.sum())


def sweep_axis(axes: Axes, swept: ArrayLike, label: str, scale: str | None = None) -> None:
    """The horizontal axis for these values, after their curves are drawn. Few get a tick each."""
    values = np.unique(np.asarray(swept, float))
    axes.set_xlabel(label)
    positive = values[values > 0]
    is_log = scale == "log" if scale else values[0] >= 0 and _is_log_grid(positive)
    if is_log and len(positive) < len(values):  # such as a penalty of 0 before a log grid
        set_scale(axes, "x", "symlog", linthresh=positive.min(initial=values[-1] or 1))
        axes.set_xlim(values[0] - 0.2 * positive.min(initial=values[-1] or 1), None)
    else:
        set_scale(axes, "x", "log" if is_log else "linear")
    if not is_log and (values % 1 == 0).all():
        axes.xaxis.set_major_locator(
            ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
        )
    gaps = np.diff(axes.xaxis.get_transform().transform(values))
    is_short = all(rounded(value, 3) == value for value in values)
    if len(values) <= 12 and is_short and (gaps > 0.07 * gaps.sum()).all():
        axes.set_xticks(values)


def settle_ticks(axis: Axis) -> None:
    """Their number would follow the panel's size, and the size the width of their labels."""
    locator, count = axis.get_major_locator(), max(2, min(9, axis.get_tick_space()))
    if isinstance(locator, ticker.MaxNLocator):
        locator.set_params(nbins=count)
    elif (
        isinstance(locator, ticker.LogLocator | ticker.SymmetricalLogLocator)
        and not locator.numticks
    ):
        locator.set_params(numticks=count)


def thin_ticks(axis: Axis, em: float) -> None:
    """Keep every second tick, or fewer, until their labels, of `em` pixels, stand apart."""
    low, high = sorted(axis.get_view_interval())
    slack = 1e-9 * np.array([abs(low), abs(high)])
    side, gap = (1, 0.1 * em) if isinstance(axis, YAxis) else (0, 0.5 * em)
    shown = [
        (at, label.get_window_extent().get_points()[:, side])
        for at, label in zip(axis.get_majorticklocs(), axis.get_ticklabels(), strict=False)
        if low - slack[0] <= at <= high + slack[1] and label.get_text()
    ]
    for stride in range(1, len(shown) + 1):
        spans = sorted(tuple(span) for _, span in shown[::stride])
        if all(before[1] + gap <= after[0] for before, after in pairwise(spans)):
            if stride > 1:
                axis.set_major_locator(ticker.FixedLocator([at for at, _ in shown[::stride]]))
            return


def keep_in_view(axes: Axes) -> None:
    """The mark of an unresolved value does not stretch the axis, so it stops at the edge."""
    for line in axes.lines:
        if line.get_gid() == "unresolved":
            axes.get_ylim()  # which brings the limits up to date
            edges = (axes.transAxes + axes.transData.inverted()).transform([(0, 0.025), (0, 0.975)])
            line.set_ydata(np.clip(line.get_ydata(), *sorted(edges[:, 1])))
