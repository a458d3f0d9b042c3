"""Time and peak memory, of a call or of a whole process. Linux only, as memory is read from /proc."""

import ctypes
import gc
import re
import subprocess
import sys
import time
from pathlib import Path

PATIENCE = 20  # seconds; repeats stop once this much is spent


def _status(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def call(work, repeats=3):
    """The best time in seconds, and the most megabytes beyond what was in use before."""
    times, peak = [], 0
    while len(times) < (repeats if not times or min(times) > 0.1 else 30) and sum(times) < PATIENCE:
        if len(times) < 2:
            gc.collect()
            ctypes.CDLL(None).malloc_trim(0)
            Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
            before = _status("VmRSS")
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        if len(times) <= 2:  # the first run also pays for imports, so the second replaces it
            peak = _status("VmHWM") - before
    return min(times), peak


# A child starts with its parent's high-water mark, so a small process in between does the measuring.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def process(*arguments, repeats=5):
    runs = []
    while len(runs) < repeats and sum(seconds for seconds, _ in runs) < 2 * PATIENCE:
        command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
        runs.append(
            tuple(map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()))
        )
    return min(seconds for seconds, _ in runs), max(peak for _, peak in runs)
