"""Time and peak memory, of a call or of a whole process. Linux only, as memory is read from /proc."""

import ctypes
import gc
import re
import subprocess
import sys
import time
from pathlib import Path

ROUNDS, QUICK_ROUNDS = 7, 30  # the second for work that takes under 10 ms
SETTLING = 0.2  # seconds; BLAS's threads spin for half of that after the last contender's work
PATIENCE = 45  # seconds; a contender drops out once it has had this long


def in_turns(*contenders):
    """Each one's best seconds and its peak megabytes. They take turns, as the machine's speed drifts."""
    runs = [[] for _ in contenders]
    for turn in range(QUICK_ROUNDS):
        for contender, own in zip(contenders, runs):
            times = [seconds for seconds, _ in own]
            if sum(times) < PATIENCE and (turn < ROUNDS or min(times) < 0.01):
                own.append(contender(turn))
    # The first run also pays for imports, so the second gives the memory.
    return [(min(seconds for seconds, _ in own), own[:2][-1][1]) for own in runs]


def call(work):
    """A contender whose memory is what it takes beyond what was in use."""

    def run(turn):
        if turn < ROUNDS:
            gc.collect()
            time.sleep(SETTLING)
        if turn < 2:
            ctypes.CDLL(None).malloc_trim(0)
            Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
        before, start = _status("VmRSS"), time.perf_counter()
        work()
        return time.perf_counter() - start, _status("VmHWM") - before

    return run


def _status(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


# A child starts with its parent's high-water mark, so a small process in between does the measuring.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def process(*arguments):
    """A contender that runs Python with these arguments."""

    def run(turn=0):
        command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
        return tuple(map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()))

    return run
