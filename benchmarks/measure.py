"""Timing, memory and the table's rows."""

import subprocess
import sys
import time


def seconds(*works, repeats=3):
    """The best time of each, taken in turns so that a busy spell hits all alike."""
    best = [float("inf")] * len(works)
    for _ in range(repeats):
        for i, work in enumerate(works):
            started = time.perf_counter()
            work()
            best[i] = min(best[i], time.perf_counter() - started)
    return best


def peak_megabytes(*command, cwd=None):
    """The largest resident size of the command or any process that it started."""
    probe = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", probe, *command], cwd=cwd))
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def short(time):
    if time >= 1000:
        return f"{time:,.0f} s"
    unit, scale = next(((u, s) for u, s in (("s", 1), ("ms", 1e-3)) if time >= s), ("µs", 1e-6))
    return f"{time / scale:.3g} {unit}"


def row(what, ours, peer, ratio, target="", is_met=True):
    print(
        f"| {what} | {ours} | {peer} | {ratio} | {target}{'' if is_met else ', **missed**'} |",
        flush=True,
    )


def faster(what, ours, peer_name, peer, target=None):
    goal = (f"≥ {target}x", peer / ours >= target) if target else ()
    row(
        what, short(ours), f"{peer_name} {short(peer)}", f"{float(f'{peer / ours:.3g}'):,g}x", *goal
    )
