#!/usr/bin/env python3
"""Adds to kernels.json the GPUs that new releases on the Python index have code for.

Its first argument is a cudafit program, whose reader it uses. Any others name the packages to look
at. One library of each wheel is downloaded, and deleted again.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from generate import HERE, numbers
from python_index import File, Index, RemoteFile, address_from_pip

# The first release worth recording, and the file that has the kernels.
PACKAGES = {
    "ctranslate2": ("3.0", r"/(lib)?ctranslate2[^/]*\.(dll|so[\d.]*)$"),
    "onnxruntime-gpu": ("1.15", r"providers_cuda\.(dll|so)$"),
    "paddlepaddle-gpu": ("2.5", r"/libpaddle\.(pyd|so)$"),
    "tensorflow": ("2.12", r"/libtensorflow_cc\.so\.2$"),
}
SYSTEMS = {"windows": "win_amd64", "linux": "manylinux.*x86_64"}


def kernels_of(program: str, index: Index, wheel: File, pattern: str) -> str | None:
    remote = RemoteFile(index, wheel)
    with zipfile.ZipFile(remote) as archive, tempfile.TemporaryDirectory() as folder:
        name = next((name for name in archive.namelist() if re.search(pattern, name)), None)
        if name is None:
            return None
        with archive.open(name) as member, Path(folder, "library").open("wb") as library:
            shutil.copyfileobj(member, library, 32 << 20)
        request = json.dumps({"kind": "kernels", "path": library.name})
        reply = subprocess.check_output([program, "worker"], input=request, text=True)
    found = json.loads(reply.split(maxsplit=1)[1])
    return str(found[0]) if found else None


def main() -> None:
    index, target = Index(address_from_pip()), HERE / "kernels.json"
    known = json.loads(target.read_bytes())["packages"]
    for package in sys.argv[2:] or PACKAGES:
        first, pattern = PACKAGES[package]
        releases = known.setdefault(package, {})
        for wheel in index.files(package):
            for system, platform in SYSTEMS.items():
                found = re.fullmatch(rf"\w+-([\d.]+)-.*-{platform}\.whl", wheel["filename"])
                is_wanted = found and numbers(found[1]) >= numbers(first)
                if found and is_wanted and system not in releases.setdefault(found[1], {}):
                    releases[found[1]][system] = kernels_of(sys.argv[1], index, wheel, pattern)
                    print(package, found[1], system, releases[found[1]][system], flush=True)
    blocks = []
    for package, releases in known.items():
        rows = [f'"{one}": {json.dumps(releases[one])}' for one in sorted(releases, key=numbers)]
        blocks.append(f'"{package}": {{\n' + ",\n".join(rows) + "\n}")
    head = '"format": 1, "evidence": "the fat binaries of the wheels on the Python index"'
    target.write_text(f'{{{head}, "packages": {{\n' + ",\n".join(blocks) + "\n}}\n")


if __name__ == "__main__":
    main()
