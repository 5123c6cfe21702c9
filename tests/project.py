"""A working folder in which tests run the workflow as a user would."""

import hashlib
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

import biasvar

ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-c", "import biasvar.cli as c; c.main()"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Project:
    is_left_out = False  # by --quick

    def __init__(self, folder, config=None, checkout=ROOT):
        if self.is_left_out:
            pytest.skip("a quick run leaves out the workflow")
        self.folder, self.checkout = folder, checkout
        folder.mkdir(parents=True, exist_ok=True)
        if config is not None:
            self.configure(config)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def configure(self, config):
        text = config if isinstance(config, str) else yaml.safe_dump(config, sort_keys=False)
        self.write("config/config.yaml", text)

    def command(self, *options):
        snakefile = self.checkout / "workflow" / "Snakefile"
        return [sys.executable, "-m", "snakemake", "-s", snakefile, "-d", self.folder, *options]

    def run(self, *options, succeeds=True, **keywords):
        return self._call(self.command(*options), succeeds, **keywords)

    def biasvar(self, *words, succeeds=True):
        return self._call([*COMMAND, *words], succeeds, cwd=self.folder)

    def _call(self, command, succeeds, **keywords):
        done = subprocess.run(command, capture_output=True, text=True, **keywords)
        output = done.stdout + done.stderr
        assert (done.returncode == 0) == succeeds, output[-3000:]
        return output

    def jobs(self, *options, **keywords):
        """The jobs that Snakemake starts, as `stage/name`; a block as `stage/study/estimator`."""
        output = self.run(*options, **keywords)
        logs = re.findall(r"log: logs/(\S+)\.log", output)
        return {re.sub(r"-(n\d+-p\d+-r\d+|shared)-\w+$", "", log) for log in logs}

    def launch(self, *options, **keywords):
        """Start a run and leave it working; what it prints goes to `run.txt`."""
        with (self.folder / "run.txt").open("w") as printed:
            return subprocess.Popen(
                self.command(*options),
                stdout=printed,
                stderr=printed,
                start_new_session=True,
                **keywords,
            )

    def read(self, name):
        path = self.folder / name
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def open(self, name):
        return biasvar.open_result(self.folder / "data" / f"{name}.nc")

    def outputs(self):
        """A hash of each file that stands under an output's name."""
        return {
            path.relative_to(self.folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
            for part in ("data", "figures")
            for path in (self.folder / part).rglob("[!.]*.*")
        }
