"""cudafit.exe in a Wine prefix of each test's own. No Windows Python is ever started."""

import functools
import os
import subprocess
from pathlib import Path

from bench import TARGET, Case, material, mirror, shared, unzip

EXE = TARGET / "x86_64-pc-windows-gnu/debug/cudafit.exe"
USER_VARIABLES = r"HKCU\Environment"
SYSTEM_VARIABLES = r"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment"


@functools.cache
def real_files():
    """NVIDIA's real DLLs and tools in bin/, and libdevice in nvvm/."""
    for wheel in material("nvidia_cudnn*win_amd64.whl").parent.glob("nvidia_*win_amd64.whl"):
        unzip(
            wheel,
            shared("windows"),
            lambda name: name.endswith((".dll", ".exe", ".bc")) and name.split("/", 2)[2],
        )
    return shared("windows")


@functools.cache
def real_tensorflow():
    unzip(material("tensorflow-2.10.1*win_amd64.whl"), shared("tensorflow"), lambda name: name)
    return shared("tensorflow")


def link(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "-al", source, target], check=True)
    return target


class WineCase(Case):
    def setUp(self):
        super().setUp()
        prefix = self.scratch / "wine"
        subprocess.run(["cp", "-a", os.environ["WINEPREFIX"], prefix], check=True)
        self.drive = prefix / "drive_c"
        self.system32 = self.drive / "windows/system32"
        self.exe = self.drive / "Downloads/cudafit.exe"
        self.exe.parent.mkdir()
        self.exe.write_bytes(EXE.read_bytes())
        self.variables = {
            **{name: self.bare[name] for name in ("PATH", "HOME", "LANG")},
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "winedbg.exe=d;mscoree,mshtml=",
            "CUDAFIT_HOME": r"C:\home",
            "CUDAFIT_MIRROR": mirror(),
        }
        self.addCleanup(subprocess.run, ["wineserver", "--kill"], env=self.variables)
        # Otherwise each command would wait for Wine's services to start and to end.
        for start in (["wineserver", "--persistent"], ["wine", "cmd", "/c", "exit"]):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            subprocess.run(start, env=self.variables, timeout=120, **quiet)

    def command(self):
        return ["wine", self.exe]

    def windows(self, path):
        return "C:\\" + str(Path(path).relative_to(self.drive)).replace("/", "\\")

    def wine(self, *command):
        done = subprocess.run(
            ["wine", *command], env=self.variables, capture_output=True, timeout=120
        )
        return done.stdout.decode(errors="replace")

    def set_value(self, key, name, value, kind="REG_SZ"):
        self.wine(
            "reg", "add", key, *(("/v", name) if name else ("/ve",)), "/t", kind, "/d", value, "/f"
        )

    def conda_environment(self, name="Anaconda3/envs/tf"):
        """Shaped like one, with the real Windows wheel of TensorFlow 2.10.1 and no python.exe."""
        folder = self.drive / name
        link(real_tensorflow(), folder / "Lib/site-packages")
        (folder / "conda-meta").mkdir()
        (folder / "conda-meta/python-3.10.13-h0_0.json").write_text("{}")
        return folder
