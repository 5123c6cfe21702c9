"""The numbers behind the geometry figures."""

import numpy as np
import xarray as xr

from biasvar.core.arrays import Array
from biasvar.core.streams import stream
from biasvar.geometry.settings import GeometrySettings
from biasvar.problems.targets import bump
from biasvar.storage.results import Variables, new_result, variable

BUMP_POINTS = 8


def compute_geometry(settings: GeometrySettings) -> xr.Dataset:
    variables = {"dimension": variable("dimension", settings.dimensions, "dimension p")}
    for part in _edge_length, _empty_centre, _density, _median_distance, _nearest_neighbor, _bump:
        variables |= part(settings)
    return new_result("geometry", settings.provenance.attrs, variables)


def _edge_length(settings: GeometrySettings) -> Variables:
    # Even steps in the edge, too, so that the steep start of a curve is drawn smoothly.
    steps = np.arange(101) / 100
    fraction = np.union1d(steps, steps[1:] ** 10)
    edges = fraction ** (1 / np.c_[settings.dimensions])
    return {
        "fraction": variable("fraction", fraction, "fraction v of the unit cube's volume"),
        "edge_length": variable("dimension fraction", edges, "edge v^(1/p)"),
    }


def _empty_centre(settings: GeometrySettings) -> Variables:
    side = np.union1d(np.linspace(0, 1, 401), np.geomspace(1e-5, 0.05, 60))
    n, replicates, dims = settings.n_points, settings.replicates, "dimension side"
    exact = (1 - side ** np.c_[settings.dimensions]) ** n
    empty = np.array(
        [_share_empty(settings.seed, n, p, replicates, side) for p in settings.dimensions]
    )
    se = np.sqrt(empty * (1 - empty) / (replicates - 1))
    return {
        "side": variable("side", side, "side r of the central cube"),
        "empty_probability": variable(dims, exact, "(1 - r^p)^N"),
        "empty_simulated": variable(dims, empty, "share of samples with an empty centre"),
        "empty_simulated_se": variable(dims, se, "its standard error"),
    }


def _density(settings: GeometrySettings) -> Variables:
    dimensions, dim = np.arange(1, max(settings.dimensions) + 1), "density_dimension"
    needed = float(settings.density) ** dimensions
    return {
        dim: variable(dim, dimensions, "dimension p"),
        "points_needed": variable(dim, needed, "N^p points keep the density of N"),
    }


def _median_distance(settings: GeometrySettings) -> Variables:
    """ESL equation 2.24."""
    dimensions = np.arange(1, max(settings.dimensions) + 1)
    median = (-np.expm1(-np.log(2) / np.c_[settings.n_ball])) ** (1 / dimensions)
    long_name = "median distance from the centre of the unit ball to the nearest point"
    return {
        "n_ball": variable("n_ball", settings.n_ball, "number of points in the unit ball"),
        "median_distance": variable("n_ball density_dimension", median, long_name),
    }


def _bump(settings: GeometrySettings) -> Variables:
    """The first sample whose nearest neighbour is far enough for its error to show."""
    rng, x = stream(settings.seed, "bump points"), np.linspace(-1, 1, 201)
    while not 0.15 < np.abs(points := rng.uniform(-1, 1, BUMP_POINTS)).min() < 0.22:
        pass
    return {
        "bump_x": variable("bump_x", x, "position on the line"),
        "bump": variable("bump_x", bump(x[:, None]), "exp(-8 x^2)"),
        "bump_sample_x": variable("bump_point", points, "points uniform on [-1, 1]"),
        "bump_sample_y": variable("bump_point", bump(points[:, None]), "the bump at them"),
    }


def _nearest_neighbor(settings: GeometrySettings) -> Variables:
    """The first sample in which the second dimension brings another neighbour."""
    rng = stream(settings.seed, "geometry points")
    while True:
        points = rng.uniform(-1, 1, (settings.n_shown, 2))
        distances = np.sqrt((points**2).cumsum(1))
        if np.ptp(distances.argmin(0)):
            break
    return {
        "points": variable("point coordinate", points, "points uniform on [-1, 1]^2"),
        "nearest": variable(
            "coordinate", distances.argmin(0), "nearest to 0 in 1 and 2 dimensions"
        ),
        "nearest_distance": variable("coordinate", distances.min(0), "its distance"),
    }


def _share_empty(seed: int, n: int, p: int, replicates: int, side: Array) -> Array:
    rng = stream(seed, "empty centre", n, p)
    batch = max(1, 2**17 // (n * p))
    largest_empty = [
        2 * np.abs(rng.random((p, min(batch, replicates - done), n)) - 0.5).max(0).min(1)
        for done in range(0, replicates, batch)
    ]
    return 1 - np.searchsorted(np.sort(np.concatenate(largest_empty)), side) / replicates
