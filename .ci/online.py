"""Does what no other test may: `install` from NVIDIA's servers, and `create` from PyTorch's index.

Each downloads gigabytes into a temporary folder, needs no GPU, and is undone. cudafit's own
variables, such as CUDAFIT_MIRROR and CUDAFIT_TORCH_INDEX, lead it to other servers.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ARCHIVES = Path(__file__).resolve().parents[1] / "manifests/archives.json"
# With this driver, PyTorch's build is one that the Python index lacks on both systems.
STAND_IN = ["--driver", "560.94", "--gpu", "7.5"]
IMPORTS = "import torch, torchvision; print(torch.version.cuda)"


def expect(holds: object, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def run(command: list[str]) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    output = done.stdout.decode(errors="replace")
    if done.returncode != 0:
        sys.exit(f"{output}\nFAILED with status {done.returncode}: {' '.join(command)}")
    return output


def cudafit(program: list[str], *words: str) -> Any:
    return json.loads(run([*program, *words, "--yes", "--json"]))


def from_nvidia(catalog: Path) -> Any:
    """Without the other sources, a dead address at NVIDIA cannot be got round."""
    entries = json.loads(catalog.read_text(encoding="utf-8"))
    archives = [
        archive
        for archive in entries["archives"]
        if archive["source"].startswith("nvidia-") or archive["provides"] == ["zlib"]
    ]
    return entries | {"archives": archives, "replaces": True}


def install(program: list[str], archives: list[Any]) -> None:
    words = ["install", "--cuda", "11.8", "--cudnn", "8"]
    planned = {one["name"] for one in cudafit(program, *words, "--dry-run")["downloads"]}
    listed = {Path(archive["path"]).name for archive in archives}
    expect(planned and planned <= listed, "the plan takes NVIDIA's archives")
    result = cudafit(program, *words)
    # After a 404, cudafit makes do with another release, or with none.
    absent = planned - {one["name"] for one in result["downloads"]}
    expect(not absent, f"all of them arrive (absent: {sorted(absent)})")
    stages = {stage["name"]: stage["status"] for stage in result["stages"]}
    expect(stages["load"] == "passed", "their libraries load")
    undo(program, Path(result["set"]))


def create(program: list[str], folder: Path) -> None:
    result = cudafit(program, "create", str(folder), "--framework", "torch")
    torch = result["frameworks"][0]
    expect("+cu" in torch["version"], f"{torch['version']} is a build of PyTorch's index")
    said = run([result["python_path"], "-c", IMPORTS]).strip()
    expect(said == torch["cuda"], f"PyTorch imports, and was built with CUDA {torch['cuda']}")
    undo(program, folder)


def undo(program: list[str], folder: Path) -> None:
    was_there = any(folder.rglob("*"))
    cudafit(program, "undo", "--offline")
    expect(was_there and not any(folder.rglob("*")), f"undo takes back {folder.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a built cudafit")
    parser.add_argument("work", choices=["install", "create"])
    parser.add_argument("--catalog", type=Path, default=ARCHIVES)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch, entries = Path(name).resolve(), from_nvidia(options.catalog)
        os.environ["CUDAFIT_HOME"] = str(scratch / "home")
        catalog = scratch / "catalog.json"
        catalog.write_text(json.dumps(entries))
        program = [str(options.program.resolve()), "--catalog", str(catalog), *STAND_IN]
        if options.work == "install":
            install(program, entries["archives"])
        else:
            create(program, scratch / "env")


if __name__ == "__main__":
    main()
