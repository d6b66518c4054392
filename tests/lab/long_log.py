"""Benchmarks `explain` on a 100 MB training log, beside grep on the same file."""

import os
import random
import statistics
import subprocess
import time

from bench import PROGRAM, shared

ERROR = "Could not create cudnn handle: CUDNN_STATUS_ALLOC_FAILED\n"


def write_log(path):
    numbers = random.Random(1)
    with open(path, "w") as log:
        for step in range(1_500_000):
            log.write(
                f"{step}/1500000 [====>....] - loss: {numbers.random():.4f} - accuracy: {numbers.random():.4f}"
            )
            log.write(f" - gpu memory {step % 9000} MB\n" if step % 5 == 0 else "\n")
            log.write(ERROR if step == 700_000 else "")


def measure(command, expected):
    """Median seconds of three runs, and peak megabytes."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert expected in process.stdout.read()
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
        times.append(time.perf_counter() - start)
    return statistics.median(times), peak


if __name__ == "__main__":
    path = shared("log") / "training.log"
    write_log(path)
    ours, peak = measure([PROGRAM, "explain", "--json", path], "out-of-memory")
    peer, _ = measure(["grep", "-iE", "cud[an]|error|fail", path], ERROR)
    print(
        f"{path.stat().st_size / 1e6:.0f} MB: {ours:.1f} s, {ours / peer:.1f} times grep, {peak:.0f} MB of memory"
    )
