"""Run the examples in a scratch folder, and renew the figures that docs/examples.md shows."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHOWN = {
    "double_descent": "best",
    "flexibility": "train_test",
    "polynomials": "fits",
    "zero_one": "bias_variance",
    "local_methods": "best",
    "convergence": "best",
    "ensembles": "bias_variance_forest_max_features",
    "trunk": "best",
    "tuning": "choices_knn",
    "sparse": "bias_variance",
}


def main() -> None:
    snakemake = [sys.executable, "-m", "snakemake", "-s", str(ROOT / "workflow" / "Snakefile")]
    for name in sys.argv[1:] or SHOWN:
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(ROOT / "config/examples" / name, scratch, dirs_exist_ok=True)
            figure = f"figures/studies/{name}/{SHOWN[name]}.png"
            options = "-d", scratch, "--quiet", "all", "--config", "figures={dpi: 100}"
            subprocess.run([*snakemake, figure, *options], check=True)
            shutil.copy(Path(scratch, figure), ROOT / "docs/examples" / f"{name}.png")


if __name__ == "__main__":
    main()
