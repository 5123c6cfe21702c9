"""The geometry of high dimensions from Python."""

from collections.abc import Sequence

import xarray as xr

from biasvar.api.running import given_keys, hints_at_keywords, like_a_job
from biasvar.config.fields import DEFAULT_SEED
from biasvar.config.mistakes import validated
from biasvar.config.root import Geometry
from biasvar.geometry import curves
from biasvar.planning.stages import geometry_settings


@hints_at_keywords
def compute_geometry(
    *,
    dimensions: int | str | Sequence[int] | None = None,
    n_points: int | None = None,
    replicates: int | None = None,
    n_shown: int | None = None,
    density: int | None = None,
    n_ball: int | Sequence[int] | None = None,
    seed: int = DEFAULT_SEED,
) -> xr.Dataset:
    """The curves of the curse of dimensionality, as `data/geometry.nc` would hold them.

    The keywords are the keys of `geometry` in the config, and None stands for the default.

    Examples
    --------
    >>> geometry = compute_geometry(n_ball=500, replicates=2)
    >>> round(geometry.median_distance.sel(density_dimension=10).item(), 4)
    0.5178
    """
    geometry = validated(Geometry, given_keys(locals()))
    with like_a_job(seed) as seed:
        return curves.compute_geometry(geometry_settings(geometry, seed))
