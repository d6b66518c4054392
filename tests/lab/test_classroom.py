"""One administrator mends a computer for all its accounts."""

import json
import os
import subprocess
import unittest

from bench import Mirror, statuses
from broken import BrokenMachine
from tiny import Tiny

NOBODY = 65534


@unittest.skipUnless(os.geteuid() == 0, "only root may keep a store for all accounts")
class OnLinux(Tiny):
    def setUp(self):
        super().setUp()
        self.scratch.chmod(0o755)
        self.home = self.scratch / "shared/home"
        self.variables["CUDAFIT_HOME"] = str(self.home)
        self.addCleanup(os.umask, os.umask(0o022))
        self.folders = [
            self.venv(self.scratch / ".virtualenvs" / version, version)
            for version in ("2.10.0", "2.8.4")
        ]
        found = self.cudafit("fix", "--all", "--dry-run")["environments"]
        if {entry["environment"] for entry in found} > set(map(str, self.folders)):
            self.skipTest("this machine has frameworks of its own, which --all would change")

    def fix(self):
        return self.cudafit("--all-users", "fix", "--all", "--yes")

    def found_by_another_account(self, *tests):
        """By relative paths, since the folders above the scratch folder may be closed to it."""
        command = ["find", "shared", ".virtualenvs", "!", "-type", "l", *tests]
        account = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        done = subprocess.run(command, cwd=self.scratch, capture_output=True, text=True, **account)
        return done.stdout + done.stderr

    def assert_mends_all_for_all(self):
        result = self.fix()
        (file,) = self.scratch.rglob("cudafit-result-*")
        self.assertEqual((result["status"], result["result"]), (0, str(file)))
        self.assertEqual(
            {
                entry["environment"]: statuses(entry)["load"]
                for entry in json.loads(file.read_text())["environments"]
            },
            dict.fromkeys(map(str, self.folders), "passed"),
        )
        for folder in self.folders:
            self.assert_loads(folder, self.home / "sets")
        self.assertEqual(sorted(Mirror.fetched), ["cudnn.zip", "toolkit.zip"])
        self.assertIn("libcudnn.so.8", self.found_by_another_account("-readable"))
        self.assertEqual(
            self.found_by_another_account("(", "!", "-readable", "-o", "-writable", ")"), ""
        )

    def test_every_environment_is_mended_and_only_root_can_write(self):
        self.assert_mends_all_for_all()

    def test_under_a_strict_umask(self):
        os.umask(0o077)
        self.assert_mends_all_for_all()

    def test_under_a_lax_umask(self):
        os.umask(0)
        self.assert_mends_all_for_all()

    def test_a_folder_that_another_account_made_is_refused(self):
        self.home.mkdir(parents=True)
        os.chown(self.home, NOBODY, NOBODY)
        self.assertEqual(self.fix()["error"]["kind"], "not-shareable")
        self.assertEqual((list(self.home.iterdir()), Mirror.fetched), ([], []))


class UnderWine(BrokenMachine):
    def test_every_environment_is_mended_from_program_data(self):
        self.variables.pop("CUDAFIT_HOME")
        self.tensorflow("1.15.5", "tensorflow_gpu", "ProgramData/Anaconda3/envs/old")
        (self.drive / "ProgramData/Anaconda3/conda-meta").mkdir()
        own = ["--catalog", r"C:\archives\catalog.json", "--from", r"C:\archives", *self.STAND_IN]
        result = self.cudafit("--all-users", "fix", "--all", "--yes", *own)
        self.assertEqual(result["status"], 0, result)
        (file,) = self.drive.glob("ProgramData/cudafit/logs/cudafit-result-*")
        mended = json.loads(file.read_text())["environments"]
        self.assertEqual(
            {entry["set"]: statuses(entry)["load"] for entry in mended},
            {
                rf"C:\ProgramData\cudafit\sets\{name}": "passed"
                for name in ("cuda-11.2-cudnn-8.2", "cuda-10.0-cudnn-7.6")
            },
        )
        self.assertEqual(self.doctor()["findings"], [])
