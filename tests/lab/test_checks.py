"""Stage 5's scripts, in the real frameworks. There is no GPU, so they compute on the CPU."""

import json
import subprocess

import pytest
from bench import LAB, REPO, Case


class FrameworkStage(Case):
    with_a_cpu = [
        "tensorflow-2.10",
        "onnxruntime-1.0",
        "onnxruntime-11",
        "ctranslate2",
        "paddle",
        "jax",
    ]
    without_a_cpu = ["cupy"]

    def reply(self, name, gpu):
        request = json.dumps(
            {"gpu": gpu, "size": 512, "cpu_ms": 1, "compile": name == "tensorflow-2.10"}
        )
        script = REPO / "assets/python/checks/start.py"
        done = subprocess.run(
            [LAB / name / "bin/python", "-B", script, name.partition("-")[0]],
            input=request,
            env={"HOME": str(self.scratch)},
            cwd=self.scratch,
            capture_output=True,
            text=True,
        )
        self.assertIn("@cudafit ", done.stdout, done.stderr)
        return json.loads(done.stdout.rpartition("@cudafit ")[2])

    def test_each_is_right_on_the_cpu(self):
        for name in self.with_a_cpu:
            with self.subTest(name):
                reply = self.reply(name, False)
                self.assertLess(reply.get("Ok", {}).get("error", 1), 1e-4, reply)

    def test_none_falls_back_to_it(self):
        for name in self.with_a_cpu + self.without_a_cpu:
            with self.subTest(name):
                fault = self.reply(name, True)["Err"]
                # Where it is an exception, it comes from asking for the GPU.
                self.assertRegex(
                    str(fault), "no-gpu|fallback to CPU EP|cudaErrorInsufficientDriver"
                )


@pytest.mark.variant
class OtherReleases(FrameworkStage):
    with_a_cpu = [
        "tensorflow-1.15",
        "tensorflow-2.2",
        "onnxruntime-12",
        "ctranslate2-2",
        "ctranslate2-3",
        "llama_cpp-0.3.1",
    ]
    without_a_cpu = []
