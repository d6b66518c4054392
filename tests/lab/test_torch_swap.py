"""Story 6 in a portable Windows Python, with the real CPU PyTorch and the real pip.

The CUDA wheel is a stand-in: the CPU one with another tag.
"""

from bench import fingerprint
from builds import build_index, retagged_torch
from tiny import STAND_IN, empty_wheel
from wine import WineCase

BUILD = "import torch; print(torch.__version__, torch.version.cuda, torch.ones(2) @ torch.ones(2))"
PIP = "from pip._internal.cli.main import main; main(['install', 'xformers'])"


class PortableTorch(WineCase):
    def command(self):
        return [*super().command(), *STAND_IN]

    def test_is_swapped_kept_and_restored(self):
        python = self.real_python("AI 绘画/python_embeded", "torch", shape="portable")
        self.variables |= {"PYTHONDONTWRITEBYTECODE": "1", "PIP_NO_INDEX": "1"}
        self.variables |= {"PIP_FIND_LINKS": r"C:\wheels", "PIP_NO_COMPILE": "0"}
        index = build_index(self.scratch / "index", retagged_torch())
        before = fingerprint(python.parent)
        where = ("--python", self.windows(python.parent.parent))
        self.assertEqual(self.cudafit("doctor", *where)["causes"], ["cpu-only-build"])

        fixed = self.cudafit("--torch-index", index, "fix", *where, "--yes")
        kinds = [repair["kind"] for repair in fixed["repairs"]]
        self.assertEqual((kinds, fixed["failed_repairs"]), (["build", "constraint"], []), fixed)
        self.assertIn("2.6.0+cu126 12.6 tensor(2.)", self.python(python, BUILD))
        self.assertEqual(self.cudafit("doctor", *where)["findings"], [])

        wheels = self.drive / "wheels"
        empty_wheel(wheels, "torch-2.7.0")
        empty_wheel(wheels, "xformers-0.0.30", "torch==2.7.0")
        empty_wheel(wheels, "xformers-0.0.29", "torch==2.6.0")
        unconstrained = self.python(python, PIP, PIP_CONSTRAINT="nul", PIP_DRY_RUN="1")
        self.assertIn("Would install torch-2.7.0", unconstrained)
        moved = python.parent.parent.rename(self.drive / "移动 后")
        said = self.python(moved / "python_embeded/python.exe", PIP)
        self.assertIn("Successfully installed xformers-0.0.29\n", said)
        moved.rename(python.parent.parent)
        self.python(python, PIP.replace("'install'", "'uninstall', '--yes'"))
        self.assertIn("Successfully installed xformers-0.0.29\n", self.python(python, PIP))
        self.python(python, PIP.replace("'install'", "'uninstall', '--yes'"))

        self.assertEqual(self.cudafit("--offline", "undo", "--yes")["undone"], 1)
        self.assertEqual(fingerprint(python.parent), before)
