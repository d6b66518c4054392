"""Copies of an environment that may be broken freely: real folders, with a link for each file."""

import json
import os
import re
import subprocess
from pathlib import Path

# What belongs to each framework alone, by the start of its name in site-packages.
PARTS = {
    "torch": ("torch", "functorch", "triton"),
    "cupy": ("cupy",),
    "jax": ("jax",),
}
# Other frameworks, which these trials have no program for.
OTHERS = ("numba", "_numba", "llvmlite", "onnxruntime", "tensorflow", "paddle", "xgboost")


class Original:
    """The environment that was named. It is only ever read."""

    def __init__(self, python):
        self.python = python
        code = "import json, site; print(json.dumps(site.getsitepackages()))"
        sites = json.loads(subprocess.check_output([python, "-c", code]))
        self.entries = {
            path.name: path for site in reversed(sites) for path in Path(site).glob("*")
        }
        self.frameworks = [name for name in PARTS if name in self.entries]

    def libraries(self, pattern):
        """Among those of NVIDIA's wheels."""
        folder = self.entries.get("nvidia")
        return sorted(folder.glob(f"*/lib/{pattern}")) if folder else []

    def version(self, package):
        """Of one of NVIDIA's wheels, whose names may end in a CUDA family."""
        found = (
            re.fullmatch(rf"{package}(_cu\d+)?-(.+)\.dist-info", name) for name in self.entries
        )
        return next((match[2] for match in found if match), None)

    def copy(self, folder, frameworks):
        subprocess.run([self.python, "-m", "venv", "--without-pip", folder], check=True)
        (site,) = folder.glob("lib/*/site-packages")
        unwanted = OTHERS + sum((PARTS[name] for name in PARTS if name not in frameworks), ())
        taken = [path for name, path in self.entries.items() if not name.startswith(unwanted)]
        subprocess.run(["cp", "-rs", *taken, site], check=True)
        return folder

    def as_set(self, folder):
        """Its cuBLAS and cuDNN as one of cudafit's sets. PyTorch alone would leave out three stages."""
        cuda, cudnn = self.version("nvidia_cuda_runtime"), self.version("nvidia_cudnn")
        (folder / "lib").mkdir(parents=True)
        for pattern in ("libcudart.so*", "libcublas*.so*", "libcudnn*.so*", "libnvrtc*.so*"):
            for library in self.libraries(pattern):
                if not (folder / "lib" / library.name).exists():
                    os.symlink(library, folder / "lib" / library.name)
        manifest = {
            "format": 1,
            "cuda": ".".join(cuda.split(".")[:2]),
            "cudnn": ".".join(cudnn.split(".")[:3]),
            "cudnn_for_cuda": cuda.split(".")[0],
            "components": ["cudart", "cublas", "cudnn"],
            "archives": {},
            "files": {f"lib/{path.name}": 0 for path in folder.glob("lib/*")},
        }
        (folder / "cudafit-set.json").write_text(json.dumps(manifest))
        return folder


def delete(copy, pattern):
    for link in copy.glob(f"lib/*/site-packages/**/{pattern}"):
        link.unlink()


def cut_short(copy, pattern):
    """As a download that broke off leaves it."""
    for link in copy.glob(f"lib/*/site-packages/**/{pattern}"):
        with link.open("rb") as whole:
            start = whole.read(min(1 << 20, link.stat().st_size // 2))
        link.unlink()
        link.write_bytes(start)


def lose_python(copy):
    """As when the Python that a venv was made from is uninstalled."""
    for link in copy.glob("bin/python*"):
        link.unlink()
        link.symlink_to(copy / "uninstalled")
