"""Stand-ins for PyTorch's CUDA wheels, and an index of them on loopback."""

import functools
import zipfile
from urllib.parse import quote

from bench import LAB, mirror, shared
from index import digest

VERSION_FILE = "torch/version.py"


@functools.cache
def retagged_torch():
    """The real CPU wheel for Windows, with a CUDA build's name and version file."""
    site, release = LAB / "windows/torch", "torch-2.6.0+cu126"
    path = shared("retagged") / f"{release}-cp310-cp310-win_amd64.whl"
    folders = [site / name for name in ("torch", "torchgen", "functorch", "torch-2.6.0.dist-info")]
    files = {file.relative_to(site).as_posix(): file for top in folders for file in top.rglob("*")}
    changes = {
        VERSION_FILE: [("+cpu", "+cu126"), ("cuda: Optional[str] = None", "cuda = '12.6'")],
        "torch-2.6.0.dist-info/METADATA": [("\nVersion: 2.6.0", "\nVersion: 2.6.0+cu126")],
    }
    with zipfile.ZipFile(path, "w") as wheel:
        for name, file in files.items():
            # What only a compiler reads is most of the wheel.
            if file.is_dir() or file.suffix in (".lib", ".h", ".cuh", ".pyc"):
                continue
            content = file.read_bytes()
            for old, new in changes.get(name, []):
                assert old.encode() in content, old
                content = content.replace(old.encode(), new.encode())
            wheel.writestr(name.replace("torch-2.6.0.", f"{release}."), content)
    return path


def build_index(folder, wheel):
    """An index of builds, with a page for the project."""
    tag = wheel.name.split("+")[1].split("-")[0]
    (folder / tag).mkdir(parents=True)
    (folder / tag / wheel.name).hardlink_to(wheel)
    link = f"/{tag}/{quote(wheel.name)}#sha256={digest(wheel)}"
    (folder / tag / "torch").mkdir()
    (folder / tag / "torch/index.html").write_text(f'<a href="{link}">{wheel.name}</a>')
    return mirror(folder)
