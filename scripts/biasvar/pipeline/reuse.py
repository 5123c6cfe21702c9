"""Finding finished replicates that a new block can continue from."""

from pathlib import Path
from typing import NamedTuple

from biasvar.pipeline.freshness import Freshness
from biasvar.pipeline.job import Job
from biasvar.pipeline.stamp import Stamp


class Donor(NamedTuple):
    reach: tuple[int, float]  # more for a later stop, and then for a finer precision
    file: str
    stamp: Path


def find_donors(stale: list[Job], freshness: Freshness) -> dict[str, Donor]:
    """For each block of these jobs, by its key, the intact file that got furthest with it."""
    wanted = {key: block for job in stale for key, block in job.settings.blocks.items()}
    about_to_go = {job.stamp for job in stale}
    donors: dict[str, Donor] = {}
    for folder in {stamp.parent for stamp in about_to_go}:
        for path in set(folder.glob("*.json")) - about_to_go:
            order = Stamp.read(path).description
            for key, block in order.get("settings", {}).get("blocks", {}).items():
                new, reach = wanted.get(key), (block["stop"], -(block["precision"] or 0))
                if not new or reach[0] > new.stop or -reach[1] < (new.precision or 0):
                    continue
                if freshness.is_intact(path):
                    donor = Donor(reach, order["outputs"][0], path)
                    donors[key] = max(donor, donors.get(key, donor))
    return donors
