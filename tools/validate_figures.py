"""Rebuild the default run in a scratch folder, and check its figures and numbers."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from figure_images import image_problems, pngs
from figure_numbers import number_problems
from reference_values import reference_problems

ROOT = Path(__file__).resolve().parents[1]
COMMITTED = ROOT / "figures"
DIFFERENCES = ROOT / "build" / "figure-differences"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accept", action="store_true", help="keep them, if the numbers hold")
    accept = parser.parse_args().accept
    shutil.rmtree(DIFFERENCES, ignore_errors=True)
    with tempfile.TemporaryDirectory() as name:
        scratch, built = Path(name), Path(name) / "figures"
        snakemake = [sys.executable, "-m", "snakemake", "-s", str(ROOT / "workflow" / "Snakefile")]
        if subprocess.run([*snakemake, "-d", name, "--quiet", "all"]).returncode:
            sys.exit("The workflow failed.")
        problems = [*number_problems(scratch), *reference_problems(scratch / "data")]
        if accept and not problems:
            for figure in pngs(COMMITTED) - pngs(built):
                (COMMITTED / figure).unlink()
            shutil.copytree(built, COMMITTED, dirs_exist_ok=True)
        if changed := list(image_problems(built, COMMITTED, DIFFERENCES)):
            problems += [*changed, "If the change is intended, run `make accept` and commit."]
        if problems:
            sys.exit("\n".join(problems))
        print(f"{len(pngs(built))} figures match their references and their stored numbers.")


if __name__ == "__main__":
    main()
