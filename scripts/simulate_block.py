"""Run some blocks, each continuing from an earlier one that holds its first replicates."""

from biasvar.core.progress import Progress
from biasvar.engine.block_files import load_tally, save_tallies
from biasvar.engine.simulate import SimulationSettings, simulate
from biasvar.pipeline.task import Task


def main(job: Task[SimulationSettings]) -> None:
    blocks, tallies = job.settings.blocks, {}
    progress = Progress(job.title, sum(block.replicates for block in blocks.values()))
    for key, block in blocks.items():
        earlier = load_tally(job.reusable[key], key, block) if key in job.reusable else None
        tallies[key] = simulate(block, progress.advance, job.checkpoint, earlier)
    save_tallies(job.output(".npz"), tallies)
