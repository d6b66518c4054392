"""Times commands in turn, each from nothing, and takes the medians."""

import contextlib
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from bench import TARGET, shared

PROGRAM = TARGET / "release/cudafit"
STAND_IN = ["--driver", "550.54", "--gpu", "7.5"]


@dataclass
class Cost:
    seconds: float
    megabytes: float
    output: str = ""


def variables(folder):
    """Nothing of the machine's own configuration, and no source but a mirror that is given."""
    return {
        "PATH": "/usr/bin:/bin",
        "HOME": str(folder),
        "CUDAFIT_HOME": str(folder / "home"),
        "CUDAFIT_MIRROR": "http://127.0.0.1:1",
    }


def run(command, folder, statuses=(0,), **more):
    """The memory is the program's own. Its children map NVIDIA's libraries, which is not its doing."""
    start, peak = time.perf_counter(), 0

    def watch():
        nonlocal peak
        with contextlib.suppress(OSError, TypeError):
            while True:
                time.sleep(0.02)
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    process = subprocess.Popen(
        command,
        cwd=folder,
        env=variables(folder) | more,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    threading.Thread(target=watch, daemon=True).start()
    output = process.communicate()[0]
    cost = Cost(time.perf_counter() - start, peak * 1024 / 1e6, output)
    assert process.returncode in statuses, output
    return cost


def compare(*contenders, runs=3):
    """Each contender gets an empty folder, and returns what it cost."""
    costs = [[] for _ in contenders]
    for _ in range(runs):
        for contender, own in zip(contenders, costs, strict=True):
            folder = Path(tempfile.mkdtemp(dir=shared("speed")))
            own.append(contender(folder))
            shutil.rmtree(folder)
            os.sync()
    return [
        Cost(statistics.median(c.seconds for c in own), max(c.megabytes for c in own))
        for own in costs
    ]
