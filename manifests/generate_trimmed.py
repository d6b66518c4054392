"""Writes trimmed.json: the ranges of a wheel that hold libraries which a set may leave out.

These are cuDNN 8's for training, and cuSOLVER's for several GPUs.
It downloads every such wheel that is not listed yet, from pip's index, and checks it against
archives.json. The new hash is that of the wheel with zeros in those ranges.
"""

import hashlib
import io
import json
import re
import struct
import zipfile
from pathlib import Path
from typing import Any

from python_index import Index, address_from_pip

HERE = Path(__file__).parent
# A wheel is trimmed only for a set that leaves out every one of these that it has.
OMITTED = re.compile(r"(_train(64_8\.dll|\.so\.8)|cusolverMg(64_\d+\.dll|\.so\.\d+))$")
CANDIDATES = re.compile(r"nvidia_cudnn_cu\d+-8\.|nvidia_cusolver")
EVIDENCE = "hashed by generate_trimmed.py, from whole wheels that matched archives.json"
HEADER_BYTES = 30


def trimmed(wheel: bytes) -> dict[str, Any]:
    """Each entry keeps its header, so that the file is still a zip."""
    blanked, gaps = bytearray(wheel), []
    with zipfile.ZipFile(io.BytesIO(wheel)) as opened:
        entries = [entry for entry in opened.infolist() if OMITTED.search(entry.filename)]
    entries.sort(key=lambda entry: entry.header_offset)
    for entry in entries:
        name_at = entry.header_offset + HEADER_BYTES
        start = name_at + sum(struct.unpack_from("<HH", wheel, name_at - 4))
        end = start + entry.compress_size
        blanked[start:end] = bytes(end - start)
        gaps.append({"start": start, "end": end})
    files = [entry.filename.rpartition("/")[2] for entry in entries]
    return {"sha256": hashlib.sha256(blanked).hexdigest(), "files": files, "gaps": gaps}


def main() -> None:
    path, index = HERE / "trimmed.json", Index(address_from_pip())
    known, wheels = json.loads(path.read_text())["wheels"], {}
    for archive in json.loads((HERE / "archives.json").read_text())["archives"]:
        name, sha256 = archive["path"], archive["sha256"]
        if sha256 in known:
            wheels[sha256] = known[sha256]
        elif CANDIDATES.match(name):
            files = index.files(name.partition("-")[0].replace("_", "-"))
            wheel = index.whole(next(file for file in files if file["filename"] == name))
            if hashlib.sha256(wheel).hexdigest() != sha256:
                raise SystemExit(f"{name} does not match archives.json. Nothing was written.")
            wheels[sha256] = trimmed(wheel)
            print(name, flush=True)
    rows = ",\n".join(f'"{sha256}": {json.dumps(row)}' for sha256, row in wheels.items())
    path.write_text(f'{{\n"format": 1,\n"evidence": "{EVIDENCE}",\n"wheels": {{\n{rows}\n}}\n}}\n')


if __name__ == "__main__":
    main()
