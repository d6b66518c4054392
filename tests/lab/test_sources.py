"""Routes that the mirror of wheels and conda packages does not reach."""

import hashlib
import json
import subprocess

from bench import LAB, REPO, Case, material, unzip


class Sources(Case):
    def test_a_component_in_nvidias_tar_xz_layout(self):
        top = self.scratch / "libcurand-linux-x86_64-10.3.0.86-archive"
        unzip(
            material("nvidia_curand*linux*"),
            top,
            lambda name: name.startswith("nvidia/curand/") and name.split("/", 2)[2],
        )
        real = (top / "lib/libcurand.so.10").rename(top / "lib/libcurand.so.10.3.0.86")
        (top / "lib/libcurand.so.10").symlink_to(real.name)
        for name in ("LICENSE", "lib/libcurand_static.a", "lib/stubs/libcurand.so"):
            (top / name).parent.mkdir(exist_ok=True)
            (top / name).write_text(name)
        archive = self.scratch / "curand.tar.xz"
        subprocess.run(
            ["tar", "-I", "xz -0 -T2", "-cf", archive, top.name], cwd=self.scratch, check=True
        )

        entry = {
            "provides": ["curand"],
            "version": "10.3.0.86",
            "cuda": "11.8",
            "os": "linux",
            "source": "nvidia-cuda",
        }
        entry |= {"path": archive.name, "format": "tar-xz", "layout": "component", "size": None}
        entry["sha256"] = hashlib.sha256(archive.read_bytes()).hexdigest()
        (self.scratch / "catalog.json").write_text(json.dumps({"format": 1, "archives": [entry]}))
        options = ["--offline", "--catalog", self.scratch / "catalog.json", "--from", self.scratch]
        result = self.cudafit(
            "install", "--cuda", "11.8", "--yes", "--to", self.scratch / "set", *options
        )
        self.assertEqual(
            [(found["name"], found["version"]) for found in result["stages"][0]["libraries"]],
            [("libcurand.so.10", "10.3.0")],
        )
        self.assertEqual(
            sorted(path.name for path in (self.scratch / "set/lib").iterdir()),
            ["libcurand.so", "libcurand.so.10", real.name],
        )
        # The linker's name leads to the library, and not to the archive's stub.
        self.assertEqual((self.scratch / "set/lib/libcurand.so").resolve().name, real.name)
        self.assertTrue((self.scratch / "set/include/curand.h").is_file())

    def test_each_pip_tells_its_configured_index(self):
        (self.scratch / "pip.conf").write_text("[global]\nindex-url = http://127.0.0.1:1/simple\n")
        for python in ("3.5", "3.7", "3.10"):
            command = [
                LAB / f"python{python}/bin/python",
                "-B",
                REPO / "assets/python/pip_index.py",
            ]
            variables = {**self.bare, "PIP_CONFIG_FILE": str(self.scratch / "pip.conf")}
            done = subprocess.run(command, env=variables, capture_output=True, text=True)
            self.assertEqual(done.stdout, '@cudafit "http://127.0.0.1:1/simple"\n', done.stderr)
