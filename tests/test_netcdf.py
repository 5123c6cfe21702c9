"""Reading and writing results: as xarray does it, but with no lock that Ctrl-C leaves behind."""

import itertools
import subprocess
import sys
from pathlib import Path

import xarray as xr

import biasvar
from biasvar.storage.results import new_result, open_result, variable, write_result


def is_interrupted(step, work):
    """Raises as Ctrl-C would, at that step of the Python code in xarray's locks."""
    steps = itertools.count()

    def trace(frame, event, argument):
        if not frame.f_code.co_filename.endswith("locks.py"):
            return None
        if next(steps) == step:
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


def interrupt_everywhere(path):
    result = new_result("study", {}, {"mse": variable("n", [1.0, 2.0], "error")})
    step = 0
    while is_interrupted(step, lambda: (write_result(result, path), open_result(path))):
        step += 1
    assert step > 0
    assert open_result(path).identical(result)


def test_ctrl_c_never_hangs_reading_or_writing(tmp_path):
    # In another process, since a lock that is left held would stop every later test.
    assert subprocess.run([sys.executable, __file__], cwd=tmp_path, timeout=30).returncode == 0


def test_a_result_is_read_as_xarray_reads_it(tmp_path):
    study = biasvar.run_study(target="bump", dimensions=[1, 2], replicates=8)
    write_result(study, tmp_path / "study.nc")
    ours, theirs = open_result(tmp_path / "study.nc"), xr.load_dataset(tmp_path / "study.nc")
    assert ours.identical(theirs) and list(ours.dims) == list(theirs.dims)
    assert all(ours[name].dtype == theirs[name].dtype for name in theirs.variables)


if __name__ == "__main__":
    interrupt_everywhere(Path("result.nc"))
