"""Everything that the sliders can show, as SVG paths and text. The page only picks among them."""

from typing import TYPE_CHECKING

import numpy as np

from biasvar.analysis.analysis import Analysis, Places
from biasvar.analysis.regions import of_frame
from biasvar.report.phrases import case_name
from biasvar.report.stored import Results, dimension_studies, of_kind
from biasvar.text.numbers import significant, with_error
from biasvar.text.words import Words

if TYPE_CHECKING:
    from biasvar.core.arrays import Array

MAP = 1000  # a map's side, in SVG units
CHART_WIDTH, CHART_HEIGHT = 400, 240
BINS, SAMPLES = 60, 6
ERRORS = "train", "test"
LINEAR = 0  # the `frame_k` of least squares


def _path(x: Array, y: Array) -> str:
    return "M" + " ".join(f"{a:.0f},{b:.0f}" for a, b in zip(x, y, strict=True))


def _sample(resamples: Analysis, number: int, x: Array, top: float) -> dict[str, object]:
    """One training sample: its points, each fit's region and errors, and the error curves."""
    frame, n_test = resamples.result.isel(frame=number), resamples.contents.keys["n_test"]
    low, high = (np.array([end(frame["grid_x"]), end(frame["grid_y"])]) for end in (np.min, np.max))

    def placed(points: Array) -> list[str]:
        across, up = (MAP * (points - low) / (high - low)).T
        return [f"{a:.1f},{b:.1f}".replace(".0", "") for a, b in zip(across, MAP - up, strict=True)]

    points, classes = frame["frame_x"].values, frame["frame_y"].values
    dots = ["".join(f"M{point}h0" for point in placed(points[classes == c])) for c in (0, 1)]
    errors = {kind: frame[f"frame_{kind}_error"].to_series() for kind in ERRORS}
    heights = {kind: CHART_HEIGHT * (1 - error / top) for kind, error in errors.items()}
    se = np.sqrt(errors["test"] * (1 - errors["test"]) / n_test)
    fits = {
        k: {
            "region": "".join(
                f"M{' '.join(placed(loop[:-1]))}Z" for loop in of_frame(resamples, number, k)
            )
        }
        | {kind: f"{errors[kind][k]:.3f}" for kind in ERRORS}
        | {f"{kind}_y": round(heights[kind][k]) for kind in ERRORS}
        | {"test_se": f"{se[k]:.3f}"}
        for k in frame["frame_k"].values
    }
    curves = {kind: _path(x, y.drop(LINEAR).to_numpy()) for kind, y in heights.items()}
    return {"points": dots, "linear": fits.pop(LINEAR), "knn": [*fits.values()], "curves": curves}


def k_playground(words: Words, results: Results) -> dict[str, object] | None:
    framed = {
        name: resamples
        for name, resamples in of_kind(results, "resamples").items()
        if "frame_k" in resamples.result
    }
    if not framed:
        return None
    name = max(framed, key=lambda name: framed[name].contents.keys["kind"] == "mixture")
    frames = framed[name].result
    ks = frames["frame_k"].drop_sel(frame_k=LINEAR).values
    worst = max(frames[f"frame_{kind}_error"].max().item() for kind in ERRORS)
    top = np.ceil(max(0.01, worst) * 10) / 10
    x = CHART_WIDTH * np.log(ks / ks[0]) / (np.log(ks[-1] / ks[0]) or 1)
    samples = [_sample(framed[name], i, x, top) for i in range(SAMPLES)]
    return {
        "name": case_name(words, name, framed[name].contents.keys["kind"]),
        "ks": ks.tolist(),
        "x": x.round().tolist(),
        "start": int(np.abs(ks - 15).argmin()),
        "levels": [(f"{top * share:.2f}", CHART_HEIGHT * (1 - share)) for share in (0, 0.5, 1)],
        "samples": samples,
    }


def dimension_playground(words: Words, results: Results) -> dict[str, object] | None:
    """The studies that share the first one's dimensions, on one slider."""
    studies = dimension_studies(results)
    if not studies:
        return None
    dimensions = next(iter(studies.values()))[1]["dimension"].tolist()
    alike = [pair for pair in studies.values() if pair[1]["dimension"].tolist() == dimensions][:4]
    # One scale for all, so that their widths can be compared.
    shown = np.concatenate([_predictions(study, places).ravel() for study, places in alike])
    low, high = np.quantile(shown, [0.001, 0.999])
    ends = min(np.floor(2 * low) / 2, 0), max(np.ceil(2 * high) / 2, 1)
    return {
        "dimensions": dimensions,
        "panels": [_histograms(words, *pair, *ends) for pair in alike],
    }


def _predictions(study: Analysis, places: Places) -> Array:
    """(dimensions, replicates)"""
    at = study.result.sel({dim: places[dim].iloc[0] for dim in ("estimator", "n_train")})
    stored = at["predictions" if "predictions" in at else "first_predictions"]
    return stored.squeeze("point").dropna("replicate").values


def _histograms(
    words: Words, study: Analysis, places: Places, low: float, high: float
) -> dict[str, object]:
    edges, by_dimension = np.linspace(0, CHART_WIDTH, BINS + 1), _predictions(study, places)

    def across(value: float) -> int:
        return round(float(CHART_WIDTH * (value - low) / (high - low)))

    frames = []
    for row, predictions in enumerate(by_dimension):
        counts, place = np.histogram(predictions, BINS, (low, high))[0], places.iloc[[row]]
        tops = CHART_HEIGHT * (1 - 0.9 * counts / counts.max(initial=1))
        outline = _path(edges.repeat(2), np.r_[CHART_HEIGHT, tops.repeat(2), CHART_HEIGHT])
        frame: dict[str, object] = {"bars": outline + "Z"}
        for term in "bias2", "variance", "mean_prediction":
            value, se, exact = (found.item() for found in study.estimates(term, place))
            simulated = words("closing.unresolved") if np.isnan(se) else with_error(value, se, 1)
            if term == "mean_prediction":
                frame |= {"mean": simulated, "mean_x": across(value)}
            else:
                frame |= {f"simulated_{term}": simulated, term: significant(exact)}
        frames.append(frame)
    return {
        "config": study.contents.keys,
        "n_train": places["n_train"].tolist()[0],
        "count": by_dimension.shape[1],
        "truth_x": across(study.result["truth"].values.flat[0]),
        "ticks": [(f"{value:g}", across(value)) for value in np.arange(low, high + 0.1, 0.5)],
        "frames": frames,
    }
