"""Drives the real window on a display of its own. Its title names the step, with … while busy."""

import contextlib
import os
import subprocess
import time
from pathlib import Path


class Window:
    def __init__(self, display):
        self.variables = {"DISPLAY": display, "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        self.id = None

    def run(self, *command):
        return subprocess.run(
            command, env=self.variables, capture_output=True, text=True
        ).stdout.strip()

    def wait_for(self, step, seconds=300):
        deadline, titles = time.monotonic() + seconds, {}
        while time.monotonic() < deadline:
            found = self.run("xdotool", "search", "--onlyvisible", "--class", "cudafit").split()
            titles = {self.run("xdotool", "getwindowname", number): number for number in found}
            if f"cudafit – {step}" in titles:
                self.id = titles[f"cudafit – {step}"]
                return time.sleep(0.7)
            time.sleep(0.1)
        raise AssertionError(f"the window never reached {step}: {list(titles)}")

    def press(self, *keys):
        self.run("xdotool", "windowfocus", "--sync", self.id)
        self.run("xdotool", "key", *keys)

    def picture(self, name):
        """Kept only where CUDAFIT_PICTURES names a folder. Returns the number of its colours."""
        folder = os.environ.get("CUDAFIT_PICTURES")
        if folder:
            self.run("import", "-window", self.id, str(Path(folder) / f"{name}.png"))
        return int(self.run("import", "-window", self.id, "-format", "%k", "info:"))


@contextlib.contextmanager
def opened(command, variables):
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(
        screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        display = ":" + server.stdout.readline().strip()
        with subprocess.Popen(command, env={**variables, "DISPLAY": display}) as program:
            try:
                yield Window(display)
            finally:
                program.terminate()
                server.terminate()
