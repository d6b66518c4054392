"""The Pythons that `create` lays out are whole, with no activation. They are conda-forge's real ones."""

import json
from pathlib import Path

import pytest
import window
from bench import LAB, REPO, Case, mirror
from dated_index import DatedIndex
from test_create import write_project
from tiny import STAND_IN, empty_wheel
from wine import WineCase

# Each of these modules needs a library that comes in a package of its own.
WHOLE = """import bz2, ctypes, lzma, sqlite3, ssl, sys, tkinter, zlib
print('%d.%d' % sys.version_info[:2], 'whole', tkinter.Tcl().eval('clock format 0 -gmt 1 -format %Y'))"""
# With no back end named, matplotlib takes Tk wherever that can be imported.
PLOT = """import matplotlib.pyplot as plt
plt.plot([1, 4, 9]); plt.savefig('plot.png'); print(plt.get_backend().lower())"""


def every_python(system):
    listed = json.loads((REPO / "manifests/pythons.json").read_text())["pythons"]
    series = [one["version"].rpartition(".")[0] for one in listed if one["os"] == system]
    assert len(series) > 8
    return series


def options_for(case, series, *packages):
    """A project on that Python. Its framework is an empty release that every Python can have."""
    folder = case.scratch / f"for-{series}"
    folder.mkdir()
    version = {"torch/version.py": "__version__ = '2.0.9+cu118'\ncuda = '11.8'\n"}
    empty_wheel(folder / "cu118", "torch-2.0.9+cu118", content=version)
    release = {"series": "2.0.9", "cuda": "11.8", "tag": "cu118", "python": [series, series]}
    (folder / "catalog.json").write_text(json.dumps({"format": 1, "torch": [release]}))
    listed = "\n".join([f"python=={series}.*", "torch==2.0.9+cu118", *packages])
    write_project(folder / "project", requirements_txt=listed)
    index = DatedIndex(folder / "index", knows_days=False)
    for wheel in LAB.glob("windows-matplotlib/*.whl"):
        (index.folder / wheel.name.lower()).symlink_to(wheel)
    case.variables["CONDA_CHANNEL_ALIAS"] = mirror(LAB / "channels")
    case.variables["PIP_INDEX_URL"] = index.address
    own = ["--catalog", folder / "catalog.json", "--project", folder / "project"]
    return [*STAND_IN, "--torch-index", mirror(folder), *own, "--yes"]


class OnLinux(Case):
    def assert_whole(self, series):
        folder = self.scratch / f"新 环境 {series}"
        result = self.cudafit("create", folder, *options_for(self, series))
        self.assertEqual(result.get("failed_repairs"), [], result)
        self.assertEqual(self.python(folder, WHOLE), f"{series} whole 1970\n")

    def test_a_python_has_its_libraries_and_starts_tcl(self):
        self.assert_whole("3.10")

    @pytest.mark.variant
    def test_every_python(self):
        for series in every_python("linux"):
            with self.subTest(series):
                self.assert_whole(series)


class InWindows(WineCase):
    def assert_whole(self, series, *packages):
        folder = self.drive / f"新 环境 {series}"
        options = [
            f"Z:{word}" if isinstance(word, Path) else word
            for word in options_for(self, series, *packages)
        ]
        result = self.cudafit("create", self.windows(folder), *options)
        self.assertEqual(result.get("failed_repairs"), [], result)
        self.assertEqual(self.python(folder / "python.exe", WHOLE), f"{series} whole 1970\n")
        return folder / "python.exe"

    def test_a_python_has_its_libraries_and_saves_a_plot(self):
        python = self.assert_whole("3.10", "matplotlib")
        # The running Wine has no display, and Tk needs one.
        self.stop()
        with window.display() as display:
            said = self.python(python, PLOT, DISPLAY=display)
            self.stop()
        self.assertEqual(said.split()[-1:], ["tkagg"], said)
        self.assertEqual((self.drive / "plot.png").read_bytes()[:4], b"\x89PNG")

    @pytest.mark.variant
    def test_every_python(self):
        # From 3.12, Python asks WMI for the system's version, by a function that Wine 8 lacks.
        self.variables["WINEDLLOVERRIDES"] += ";wbemprox=d"
        for series in every_python("windows"):
            with self.subTest(series):
                self.assert_whole(series)
