"""Print each ratio beside its peer, as a Markdown table. Arguments pick modules or functions."""

import os
import sys
from importlib import import_module

# Before any numerical library loads: ours and the peers' work on one thread.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Installed code runs from bytecode.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

print("| Work | biasvar | Peer | Ratio | Target |\n|---|---|---|---|---|")
for module in (
    "precision",
    "studies",
    "families",
    "tuning",
    "datasets",
    "workflow",
    "memory",
    "features",
):
    for benchmark in import_module(module).BENCHMARKS:
        if not sys.argv[1:] or {module, benchmark.__name__} & set(sys.argv[1:]):
            benchmark()
