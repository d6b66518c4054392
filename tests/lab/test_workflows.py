"""The scripts that the workflows run. conda-forge's Python and uv are real; the servers are on loopback."""

import hashlib
import json
import subprocess
import sys
import tomllib

from bench import LAB, PROGRAM, REPO, Case, Mirror, mirror
from dated_index import DatedIndex
from tiny import Tiny, empty_wheel, write_archives

TORCH = {"series": "2.6", "cuda": "11.8", "cudnn": "9", "tag": "cu118", "python": ["3.10", "3.10"]}


class Online(Tiny):
    def setUp(self):
        super().setUp()
        self.offer(write_archives(self.scratch / "nvidia"))
        self.entries = json.loads(self.catalog.read_text()) | {"torch": [TORCH]}
        self.builds = self.scratch / "builds"
        self.builds.mkdir()
        self.variables |= {
            "CONDA_CHANNEL_ALIAS": mirror(LAB / "channels"),
            "PIP_INDEX_URL": DatedIndex(self.scratch / "index").address,
            "CUDAFIT_TORCH_INDEX": mirror(self.builds),
            "TMPDIR": str(self.scratch),
        }

    def online(self, work):
        self.catalog.write_text(json.dumps(self.entries))
        command = [sys.executable, REPO / ".ci/online.py", PROGRAM, work, "--catalog", self.catalog]
        done = subprocess.run(command, env=self.variables, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    def offer_torch(self, code):
        version = "__version__ = '2.6.0+cu118'\ncuda = '11.8'\n"
        content = {"torch/version.py": version, "torch/__init__.py": code}
        empty_wheel(self.builds / "cu118", "torch-2.6.0+cu118", content=content)
        empty_wheel(self.builds / "cu118", "torchvision-0.21.0+cu118", "torch==2.6.0")

    def test_install_passes(self):
        status, said = self.online("install")
        self.assertEqual((status, said.count("ok: ")), (0, 4), said)
        self.assertLessEqual({"toolkit.zip", "cudnn.zip"}, set(Mirror.fetched))

    def test_install_fails_if_nvidia_lacks_a_file_that_another_source_has(self):
        cudnn = self.catalog.with_name("cudnn.zip")
        cudnn.rename(cudnn.with_name("other.zip"))
        other = self.entries["archives"][1] | {"source": "conda-forge", "path": "other.zip"}
        self.entries["archives"].append(other)
        status, said = self.online("install")
        self.assertEqual((status, "other.zip" in Mirror.fetched), (1, False), said)
        self.assertIn("absent: ['cudnn.zip']", said)

    def test_create_passes(self):
        self.offer_torch("from . import version")
        status, said = self.online("create")
        self.assertEqual((status, said.count("ok: ")), (0, 3), said)

    def test_create_fails_if_pytorch_does_not_import(self):
        self.offer_torch("raise OSError('a library is missing')")
        status, said = self.online("create")
        self.assertEqual(status, 1, said)
        self.assertIn("a library is missing", said)


class Publish(Case):
    """A script that notes its arguments stands in for gh."""

    def setUp(self):
        super().setUp()
        self.dist, self.noted = self.scratch / "dist", self.scratch / "noted"
        self.dist.mkdir()
        for name in ("cudafit", "cudafit.exe"):
            (self.dist / name).write_text(name)
        (self.scratch / "gh").write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >'{self.noted}'\n")
        (self.scratch / "gh").chmod(0o755)
        self.tag = "v" + tomllib.loads((REPO / "Cargo.toml").read_text())["package"]["version"]

    def publish(self, tag):
        variables = {"PATH": f"{self.scratch}:/usr/bin:/bin", "CARGO_TARGET_DIR": self.scratch}
        return subprocess.run([REPO / ".ci/publish", tag], env=variables).returncode

    def test_both_files_go_out_with_their_hashes(self):
        self.assertEqual(self.publish(self.tag), 0)
        names, words = ["cudafit.exe", "cudafit"], self.noted.read_text().splitlines()
        self.assertEqual(words[:6], ["release", "create", self.tag, *names, "SHA256SUMS"])
        rows = [f"{hashlib.sha256(name.encode()).hexdigest()}  {name}" for name in names]
        self.assertEqual((self.dist / "SHA256SUMS").read_text().splitlines(), rows)
        self.assertLessEqual(set(rows), set(words))

    def test_nothing_goes_out_under_another_version_or_without_a_file(self):
        self.assertEqual(self.publish(self.tag + ".1"), 1)
        (self.dist / "cudafit").unlink()
        self.assertEqual(self.publish(self.tag), 1)
        self.assertFalse(self.noted.exists())
