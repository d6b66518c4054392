"""Runs cudafit's check on a GPU, on healthy and on broken copies of an environment.

It needs no network, and changes nothing outside a temporary folder. For a moment it takes all of
the card's memory. Each trial also runs a small program of its own in the copy, so a verdict is
held against what really happens there, and a fault that did not take is no success.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import copies

HERE = Path(__file__).parent
# The rest of eight minutes is for the report.
SECONDS = 450
STAGES = ["load", "driver", "cublas", "cudnn", "framework"]
# The name that tests/lab/doubles/driver.c gives its card.
DOUBLE = "Test double"

PROGRAMS = {
    "torch": """import torch
assert torch.cuda.is_available()
x = torch.tensor([1.0] * 64).reshape(1, 1, 8, 8).to("cuda")
assert torch.matmul(x, x).sum() == 512 and torch.nn.functional.conv2d(x, x).sum() == 64""",
    "cupy": """import cupy
x = cupy.ones((8, 8), "float32")
assert (x @ x).sum() == 512""",
    "jax": """import jax
assert jax.devices()[0].platform == "gpu"
x = jax.numpy.ones((1, 1, 8, 8))
assert (x @ x).sum() == 512 and jax.lax.conv(x, x, (1, 1), "VALID").sum() == 64""",
}


@dataclass
class Trial:
    name: str
    frameworks: list
    verdict: str = "pass"
    blame: str = None
    cause: str = None
    harm: object = None
    variables: dict = field(default_factory=dict)
    # Those that the harm leaves working.
    spared: tuple = ()


def trials_for(original):
    every, first = original.frameworks, original.frameworks[:1]
    with_cudnn = [name for name in every if name != "cupy"]

    def broken(title, frameworks, harm, pattern, blame="libraries", **more):
        name = f"{title}: {', '.join(frameworks)}"
        return Trial(name, frameworks, "fail", blame, None, lambda c: harm(c, pattern), **more)

    yield from (Trial(f"healthy: {name}", [name]) for name in every)
    if len(every) > 1:
        yield Trial("healthy: all together", every)
    hidden = {"CUDA_VISIBLE_DEVICES": "-1"}
    yield Trial("hidden GPU", every, "not-run", cause="gpu-hidden", variables=hidden)
    yield Trial("Python uninstalled", first, "not pass", harm=copies.lose_python)
    for name in with_cudnn:
        yield broken("cuDNN missing", [name], copies.delete, "libcudnn*.so*")
    for name in every:
        # PyTorch loads its own libraries, and a crash in its import does not say which it was.
        blame = "framework" if name == "torch" else "libraries"
        yield broken("cuBLAS cut short", [name], copies.cut_short, "libcublas.so*", blame)
    if with_cudnn and "cupy" in every:
        both = [with_cudnn[0], "cupy"]
        yield broken("cuDNN missing", both, copies.delete, "libcudnn*.so*", spared=("cupy",))


class Bench:
    def __init__(self, cudafit, original, scratch):
        self.cudafit, self.original, self.scratch = cudafit, original, scratch
        self.deadline = time.monotonic() + SECONDS

    def run(self, *command, **variables):
        variables = {
            **os.environ,
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "PYTHONDONTWRITEBYTECODE": "1",
            "CUPY_CACHE_DIR": tempfile.mkdtemp(dir=self.scratch),
            "CUDAFIT_HOME": tempfile.mkdtemp(dir=self.scratch),
            **variables,
        }
        limit = max(0.1, min(150, self.deadline - time.monotonic()))
        return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=limit)

    def ask(self, *words, **variables):
        done = self.run(self.cudafit, *words, "--json", "--offline", "--lang", "en", **variables)
        return dict(json.loads(done.stdout), status=done.returncode)

    def works(self, copy, framework, variables):
        python = copy / "bin/python"
        program = ("-c", PROGRAMS[framework])
        return python.exists() and self.run(python, *program, **variables).returncode == 0

    def check(self, trial):
        """Returns what cudafit said, and what is wrong with that."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch)) / "env"
        copy = self.original.copy(folder, trial.frameworks)
        if trial.harm:
            trial.harm(copy)
        said, wrong = self.ask("check", "--python", copy, **trial.variables), []
        is_healthy = trial.verdict == "pass"
        working = [name for name in trial.frameworks if self.works(copy, name, trial.variables)]
        if working != list(trial.frameworks if is_healthy else trial.spared):
            wrong.append(f"not staged: the trial's own program runs with {working or 'none'}")
        verdicts = ("fail", "not-run") if trial.verdict == "not pass" else (trial.verdict,)
        if said["verdict"] not in verdicts or (said["status"] == 0) != is_healthy:
            wrong.append(f"verdict {said['verdict']} with status {said['status']}")
        if trial.blame and (said["blame"] or {}).get("kind") != trial.blame:
            wrong.append(f"blames {said['blame']}, not {trial.blame}")
        if trial.cause and trial.cause not in str(said["findings"]):
            wrong.append(f"no finding {trial.cause}")
        passed = [one["name"] for one in said.get("frameworks", []) if one["verdict"] == "pass"]
        if len(passed) != len(working):
            wrong.append(f"passes {passed}, where {working} work")
        if is_healthy:
            said["doctor"] = self.ask("doctor", "--python", copy)
            if said["doctor"]["status"]:
                wrong.append(f"doctor finds {said['doctor'].get('causes')}")
        return said, wrong

    def check_set(self):
        said = self.ask("check", "--set", self.original.as_set(self.scratch / "set"))
        return said, [f"status {said['status']}"] * (said["status"] != 0)

    def record(self, name, work, *arguments):
        start = time.monotonic()
        try:
            said, wrong = work(*arguments)
        except Exception as error:
            said, wrong = {"traceback": traceback.format_exc()}, [f"did not end: {error!r}"[:200]]
        seconds = round(time.monotonic() - start, 1)
        print(f"{'WRONG' if wrong else 'right'}  {name} ({seconds} s)", *wrong, sep="\n       ")
        return {"name": name, "wrong": wrong, "seconds": seconds, "said": said}

    def all(self):
        with ThreadPoolExecutor(max(1, min(4, os.cpu_count() // 2))) as pool:
            begun = [pool.submit(self.record, "healthy: a set", self.check_set)]
            trials = trials_for(self.original)
            begun += [pool.submit(self.record, one.name, self.check, one) for one in trials]
        results = [one.result() for one in begun]
        healthy = [one["said"] for one in results if one["name"].startswith("healthy")]
        stages = [stage for said in healthy for stage in said.get("stages", [])]
        passed = {stage["name"] for stage in stages if stage["status"] == "passed"}
        never = [f"{name} never passed" for name in STAGES if name not in passed]
        results.append(self.record("all five stages", lambda: ({}, never)))
        return results + [self.record("full memory", self.check_while_full)]

    def check_while_full(self):
        """Last and alone, since it spoils every other use of the card."""
        command, pipe = [sys.executable, HERE / "card.py", "fill"], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe) as holder:
            holder.stdout.readline()
            return self.check(Trial("", self.original.frameworks, "fail", "gpu-memory"))


def main():
    parser = argparse.ArgumentParser(prog="tests/gpu/run", description=__doc__)
    parser.add_argument("--python", default="python3", help="one with PyTorch, CuPy or JAX")
    parser.add_argument("--cudafit", type=Path, default=HERE / "../../target/debug/cudafit")
    parser.add_argument("--report", type=Path, default="gpu-report.json")
    options = parser.parse_args()
    if not options.cudafit.is_file():
        sys.exit(f"There is no {options.cudafit}. Run `cargo build`, or name one with --cudafit.")
    original = copies.Original(options.python)
    if not original.frameworks:
        sys.exit(f"{options.python} has no PyTorch, CuPy or JAX. Name another with --python.")
    asked = subprocess.run(
        [sys.executable, HERE / "card.py", "name"], capture_output=True, text=True
    )
    if asked.returncode:
        sys.exit(f"These trials need an NVIDIA GPU and its driver. {asked.stderr.splitlines()[-1]}")

    card, start = asked.stdout.strip(), time.monotonic()
    ran_on = "Rehearsal on test doubles: no GPU took part" if DOUBLE in card else f"GPU: {card}"
    print(ran_on)
    with tempfile.TemporaryDirectory() as scratch:
        results = Bench(options.cudafit.resolve(), original, Path(scratch)).all()
    right, seconds = sum(not one["wrong"] for one in results), round(time.monotonic() - start)
    packages = sorted(name[:-10] for name in original.entries if name.endswith(".dist-info"))
    report = {"ran_on": ran_on, "right": right, "seconds": seconds, "trials": results}
    options.report.write_text(json.dumps(dict(report, packages=packages), indent=1) + "\n")
    print(f"{right} of {len(results)} right in {seconds} s. {ran_on}. Report: {options.report}")
    sys.exit(right != len(results))


if __name__ == "__main__":
    main()
