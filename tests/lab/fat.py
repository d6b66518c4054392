"""Small libraries with chosen imports and fat binaries, for both systems. Their kernels are empty."""

import struct
import subprocess
import tempfile
from pathlib import Path

FLAGS = {"a": 1 << 20, "f": 1 << 21}


def fat_binary(architectures, ptx_language, is_flagged=True):
    """In TensorFlow's generated kernels, only the text of the PTX has the letter of `sm_90a`."""
    entries = b""
    for word in architectures.split():
        kind, _, number = word.partition("_")
        header = (1 if kind == "compute" else 2, 64, 32, ptx_language, int(number.rstrip("af")))
        flags = FLAGS.get(number[-1], 0) if is_flagged else 0
        entries += struct.pack(
            "<H2xIQ10xHI8xQ16x32s", *header, flags, f".target sm_{number}\n".encode()
        )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def as_data(architectures):
    """C source for some fat binaries among a library's constants."""
    numbers = ",".join(map(str, fat_binary(architectures, 8, is_flagged=False)))
    return "".join(f"const char kernel_{n}[] = {{{numbers}}};" for n in range(5))


def library(path, architectures="", imports=(), ptx_language=8, code=""):
    """Each library offers a function named for itself, which those that import it call."""

    def function(name):
        return "".join(letter if letter.isalnum() else "_" for letter in name)

    is_dll = path.suffix in (".dll", ".pyd")
    compiler = ["x86_64-w64-mingw32-gcc"] if is_dll else ["gcc", f"-Wl,-soname,{path.name}"]
    calls = "".join(f"extern void {function(name)}(void); {function(name)}();" for name in imports)
    source = f"void {function(path.name)}(void) {{ {calls} }} {code}"
    if architectures:
        numbers = ",".join(map(str, fat_binary(architectures, ptx_language)))
        section = ".nv_fatb" if is_dll else ".nv_fatbin"
        source += f'__attribute__((section("{section}"))) const char kernels[] = {{{numbers}}};'
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        others = [library(Path(scratch, name)) for name in imports]
        options = ["-shared", "-fPIC", "-s", "-o", path, "-x", "c", "-", "-x", "none", *others]
        subprocess.run(compiler + options, input=source.encode(), check=True)
    return path
