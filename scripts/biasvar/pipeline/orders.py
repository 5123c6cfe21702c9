"""Writing each job's order, at the start of a real run."""

import pickle
from pathlib import Path

from biasvar.pipeline.freshness import Freshness
from biasvar.pipeline.job import Job, order_path
from biasvar.pipeline.reuse import Donor, find_donors
from biasvar.pipeline.stamp import DRAFT, Order, write_whole


def write_orders(jobs: list[Job], stale: list[Job], freshness: Freshness) -> None:
    folders = {Path(path).parent for job in stale for path in (str(job.stamp), *job.outputs)}
    for leftover in (file for folder in folders for file in folder.glob(f".*{DRAFT}")):
        leftover.unlink(missing_ok=True)
    donors = find_donors([job for job in stale if job.rule == "simulate_block"], freshness)
    maker = {path: job for job in jobs for path in job.outputs}
    is_stale = set(stale)
    for job in jobs:
        # Snakemake may have reasons of its own to run a fresh job, so that needs an order too.
        keys = job.settings.blocks if job.rule == "simulate_block" and job in is_stale else ()
        job_donors = {key: donors[key] for key in keys if key in donors}
        order = _order_of(job, {maker[path] for path in job.inputs}, job_donors)
        path, content = order_path(job.rule, job.name), pickle.dumps(order)
        if not path.exists() or path.read_bytes() != content:
            write_whole(path, content)


def _order_of(job: Job, before: set[Job], donors: dict[str, Donor]) -> Order:
    earlier = {other.stamp for other in before if other.code.has_user_code}
    return Order(
        title=job.title,
        settings=pickle.dumps(job.settings),
        inputs=job.inputs,
        outputs=job.outputs,
        description=job.description,
        on_disk=job.code.on_disk,
        has_user_code=job.code.has_user_code,
        stamp=job.stamp,
        earlier_stamps=sorted(earlier | {donor.stamp for donor in donors.values()}),
        reusable={key: donor.file for key, donor in donors.items()},
    )
