"""What the geometry is told."""

from dataclasses import dataclass

from biasvar.core.provenance import Provenance


@dataclass(frozen=True)
class GeometrySettings:
    seed: int
    dimensions: list[int]
    n_points: int
    replicates: int
    n_shown: int
    density: int
    n_ball: list[int]
    provenance: Provenance
