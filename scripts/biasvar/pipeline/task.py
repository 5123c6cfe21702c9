"""Carrying out an order: what a script sees of it, and the stamp that it leaves."""

import gc
import mmap
import os
import pickle
import runpy
import signal
import sys
import warnings
from pathlib import Path

from biasvar.core.collector import without_collecting
from biasvar.core.digests import file_digest
from biasvar.core.errors import BiasvarError
from biasvar.pipeline import stamp
from biasvar.pipeline.disk_checkpoint import DiskCheckpoint
from biasvar.pipeline.guard import Guard, changed_error
from biasvar.pipeline.runner import ENDED, NOTE_BYTES
from biasvar.pipeline.stamp import Order, Stamp


class Task[S]:
    """What a script's `main` receives."""

    def __init__(self, order: Order, guard: Guard, notes: mmap.mmap) -> None:
        self.title = order.title
        self.settings: S = pickle.loads(order.settings)
        self.inputs = [Path(path) for path in order.inputs]
        self.reusable = order.reusable
        # Final name -> the draft to write. Drafts are renamed once all are complete.
        self.drafts = {Path(path): stamp.draft_of(Path(path)) for path in order.outputs}
        self.input_hashes = {path: file_digest(path) for path in order.inputs}
        scope = [order.description["code"], self.input_hashes]
        self.checkpoint = DiskCheckpoint(scope, guard, notes)

    def output(self, suffix: str) -> Path:
        (draft,) = (draft for path, draft in self.drafts.items() if path.suffix == suffix)
        return draft


def carry_out(script: str, order_file: Path, notes: mmap.mmap) -> None:
    order = Order.read(order_file)
    guard = Guard(order)  # before the script and its modules are imported
    for earlier in map(Stamp.read, order.earlier_stamps):
        if changed := guard.changed_since(earlier.observed):
            raise changed_error(changed[0])
        if earlier.hashes.keys() & order.reusable.values():
            guard.inherit(earlier.observed)
    with without_collecting():
        work, task = runpy.run_path(script)["main"], Task[object](order, guard, notes)
    if order.has_user_code:
        guard.watch_user_code()
    try:
        task.checkpoint.announce(order.title)
        work(task)
        observed = guard.observed()
        # A job can outlive a killed run; by now another run may want something else.
        if Order.read(order_file).description != order.description:
            raise BiasvarError("a newer run has replaced this job")
        _publish(order, task, observed)
        task.checkpoint.discard()
    finally:
        for draft in task.drafts.values():
            draft.unlink(missing_ok=True)


def _publish(order: Order, task: Task[object], observed: str | None) -> None:
    hashes, before = dict(task.input_hashes), Stamp.read(order.stamp)
    for output, draft in task.drafts.items():
        hashes[output.as_posix()] = file_digest(draft)
        draft.replace(output)
    for old in set(before.description.get("outputs", ())) - set(order.outputs):
        if old in before.hashes and file_digest(old) == before.hashes[old]:
            os.remove(old)  # such as the map for a k that the config no longer lists
    Stamp(order.description, hashes, observed).write(order.stamp)


def main(script: str, order_file: str, notes_file: str) -> None:
    # Ctrl-C ends the job at once. As an exception it could hang on a library's lock, or be caught
    # by an estimator, whose half-done fit would then be kept.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Warnings go to the log with whatever else is printed.
    warnings.showwarning = lambda *warning, **_: print(warnings.formatwarning(*warning[:4]), end="")
    with open(notes_file, "r+b") as file:
        notes = mmap.mmap(file.fileno(), NOTE_BYTES)
    try:
        carry_out(script, Path(order_file), notes)
    except (BiasvarError, OSError) as error:
        title = " ".join(Path(order_file).with_suffix("").parts[1:])
        sys.exit(f"biasvar: error in {title}: {error}")
    finally:
        notes[:2] = ENDED + b"\0"
        gc.freeze()  # which spares the collection at exit
