"""The stories of a repair: real DLLs and a real registry under Wine, real packages on Linux."""

import subprocess

import pytest
from bench import LAB, Case, Mirror, fingerprint, mirror, pip_settings, statuses, unzip
from broken import TOOLKITS, BrokenMachine, put, uninstaller
from index import SITE, index
from test_stories import LIST_GPUS
from tiny import STAND_IN, archives, empty_wheel
from wine import SYSTEM_VARIABLES, USER_VARIABLES, link, real_file, real_files

UNINSTALL = r"HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall"
ENTRY = UNINSTALL + r"\{B2FE1952-0186-46C3-BAEC-A80AA35AC5B8}_"


class UnderWine(BrokenMachine):
    def real_toolkit(self):
        return link(real_files(), self.drive / TOOLKITS / "v11.8") / "bin"

    def fix_from_the_mirror(self, *words):
        return self.cudafit(
            "fix", "--python", self.windows(self.folder), "--yes", *self.STAND_IN, *words
        )

    @pytest.mark.variant
    def test_one_file_short(self):
        folder = self.real_toolkit()
        (folder / "cusolver64_11.dll").unlink()
        self.set_path(folder)
        self.assertEqual(
            [finding["libraries"] for finding in self.doctor()["findings"]], [["cusolver64_11.dll"]]
        )
        self.assertEqual(statuses(self.fix_from_the_mirror())["load"], "passed")
        self.assertEqual([name.split("-")[0] for name in Mirror.fetched], ["nvidia_cusolver_cu11"])
        self.assertEqual(self.doctor()["findings"], [])

    @pytest.mark.variant
    def test_one_file_short_of_cuda_11_0_brings_the_cublas_that_it_needs(self):
        self.set_path(self.toolkit("11.0", "8.1.0"))
        self.assertEqual(statuses(self.fix_from_the_mirror())["load"], "passed")
        self.assertEqual(
            sorted(name.split("-")[0] for name in Mirror.fetched),
            ["nvidia_cublas_cu11", "nvidia_cusolver_cu11"],
        )
        self.assertEqual(self.doctor()["findings"], [])

    @pytest.mark.variant
    def test_there_but_not_found(self):
        folder = self.real_toolkit()
        (cupti,) = folder.glob("cupti64_20*.dll")
        moved = put(cupti, folder.parent / "extras/CUPTI/lib64" / cupti.name)
        cupti.unlink()
        self.assertEqual(
            [finding["kind"] for finding in self.doctor()["findings"]], ["not-searched"]
        )
        result = self.fix_from_the_mirror("--profiling")
        self.assertEqual(
            (statuses(result)["load"], result["set"], Mirror.fetched), ("passed", None, [])
        )
        self.assertEqual(moved.with_name("cupti64_112.dll").read_bytes(), moved.read_bytes())
        self.assertEqual((self.doctor()["findings"], self.doctor()["notes"]), ([], []))

    def test_real_dlls_under_false_names(self):
        self.tensorflow("2.2.0")
        for real, kind in (("cudart32_110.dll", "wrong-bitness"), ("cudart64_110.dll", "renamed")):
            put(real_file(f"bin/{real}"), self.system32 / "cudart64_101.dll")
            finding = self.doctor()["findings"][0]
            self.assertEqual(
                (finding["kind"], finding["cause"], finding["libraries"]),
                (kind, "wrong-library", ["cudart64_101.dll"]),
            )

    def register(self, package, program):
        self.set_value(ENTRY + package, "DisplayName", f"NVIDIA {package}")
        self.set_value(
            ENTRY + package,
            "UninstallString",
            f'"{program}" "C:\\windows\\notepad.exe",UninstallPackage {package}',
        )
        self.set_value(ENTRY + package, "NoRepair", "1", "REG_DWORD")

    def registry(self):
        return [
            self.wine("reg", "query", key, "/s")
            for key in (SYSTEM_VARIABLES, USER_VARIABLES, UNINSTALL)
        ]

    def test_years_of_leftovers(self):
        stray = self.years_of_leftovers()
        old, newer = self.toolkit("10.1"), self.toolkit("10.2")
        self.set_value(SYSTEM_VARIABLES, "CUDA_PATH_V10_1", self.windows(old.parent))
        self.register("CUDADevelopment_10.1", r"C:\gone.exe")
        for package in ("CUDADocumentation_10.2", "Display.Driver"):
            self.register(package, self.windows(put(uninstaller(), self.drive / "uninstaller.exe")))
        kept = [
            rf"%SystemDrive%\tools\a folder with a long name, number {number}"
            for number in range(60)
        ]
        for entry in kept:
            (self.drive / "tools" / entry.rpartition("\\")[2]).mkdir(parents=True)
        user_path = ";".join([*kept, r"C:\gone", kept[0], r"Q:\unplugged", r"%UNKNOWN%\bin"])
        self.assertGreater(len(user_path), 3000)
        self.set_value(USER_VARIABLES, "Path", user_path, "REG_EXPAND_SZ")
        self.set_path(newer, old)

        def state():
            folders = self.folder, self.drive / TOOLKITS, stray.parent
            return self.registry(), *map(fingerprint, folders)

        before = state()
        found = self.doctor()["findings"]
        self.assertEqual(
            [finding["kind"] for finding in found],
            ["package-conflict", "wrong-bitness", "wrong-release"],
        )
        self.assertEqual((found[2]["cuda"], found[2]["installed"]), ("10.0", ["10.1", "10.2"]))

        result = self.fix("--store", r"C:\other drive", "--all-programs")
        self.assertEqual(
            (result["set"], result["failed_repairs"]), (r"C:\other drive\cuda-10.0-cudnn-7.6", [])
        )
        self.assertEqual((self.doctor()["findings"], stray.exists()), ([], False))
        self.assertIn(f"Path    REG_EXPAND_SZ    %CUDAFIT_PATH%;{user_path}\r", self.registry()[1])

        listed = self.cudafit("clean")
        self.assertEqual(
            [(toolkit["release"], toolkit["used_by"]) for toolkit in listed["toolkits"]],
            [("10.1", []), ("10.2", [])],
        )
        self.assertEqual(
            [item["item"] for item in listed["items"]],
            ["CUDADocumentation_10.2", "leftovers-10.1", "leftovers-10.2", "path", "aside-1"],
        )
        self.assertEqual(self.cudafit("clean", "leftovers-10.1", "path", "--yes")["status"], 0)
        system, user, programs = self.registry()
        self.assertEqual(
            (old.exists(), "10.1" in system + programs, "v10.2" in system), (False, False, True)
        )
        self.assertIn(
            ";".join(["%CUDAFIT_PATH%", *kept, r"Q:\unplugged", r"%UNKNOWN%\bin"]) + "\r", user
        )

        self.assertEqual([self.cudafit("undo", "--yes")["undone"] for _ in range(2)], [2, 1])
        self.assertEqual(state(), before)

        self.assertEqual(
            self.cudafit("clean", "Display.Driver", "--yes")["error"]["kind"], "unknown-offer"
        )
        self.assertEqual(self.cudafit("clean", "CUDADocumentation_10.2", "--yes")["status"], 0)
        self.assertEqual(
            ("CUDADocumentation" in self.registry()[2], "Display.Driver" in self.registry()[2]),
            (False, True),
        )

    def test_path_entries_and_values_that_we_cannot_judge_are_left_alone(self):
        self.set_value(SYSTEM_VARIABLES, "USERNAME", "SYSTEM")
        self.set_value(USER_VARIABLES, "Path", r"C:\Users\%USERNAME%\gone", "REG_EXPAND_SZ")
        self.assertEqual(self.cudafit("clean")["items"], [])
        self.set_value(USER_VARIABLES, "Path", r"C:\odd", "REG_MULTI_SZ")
        before = self.registry()
        (failure,) = self.fix("--offline", "--all-programs")["failed_repairs"]
        self.assertEqual((failure["kind"], self.registry()), ("in-the-way", before))

    def test_path_keeps_its_type_and_a_later_change_is_not_overwritten(self):
        self.set_path(self.toolkit("11.0"))
        self.set_value(USER_VARIABLES, "Path", r"C:\100%")
        self.fix("--offline", "--all-programs")
        self.assertRegex(self.registry()[1], r"Path    REG_SZ    C:\\home\\sets\\.*;C:\\100%\r")
        self.set_value(USER_VARIABLES, "Path", r"C:\mine")
        self.assertEqual(self.cudafit("undo", "--yes")["error"]["kind"], "changed-since")
        self.assertIn(r"C:\mine", self.registry()[1])


class OnLinux(Case):
    def setUp(self):
        super().setUp()
        self.variables |= pip_settings()

    @pytest.mark.variant
    def test_tensorflow_2_2_as_pip_installs_it(self):
        folder = self.environment("tensorflow-2.2")
        subprocess.run(
            [folder / "bin/python", "-m", "pip", "install", "-q", "protobuf==4.24.4"],
            check=True,
            capture_output=True,
        )
        output = self.python(folder, LIST_GPUS)
        self.assertIn("Descriptors cannot", output)
        (self.scratch / "error.txt").write_text(output)
        self.assertEqual(
            self.cudafit("explain", self.scratch / "error.txt")["causes"],
            ["python-package-conflict"],
        )
        self.assertEqual(
            self.cudafit("doctor", "--python", folder)["causes"],
            ["python-package-conflict", "missing-library"],
        )

        self.variables["PIP_INDEX_URL"] = index()
        self.assertEqual(self.cudafit("fix", "--python", folder, "--yes")["failed_repairs"], [])
        self.assertIn("physical_device:GPU:0", self.python(folder, LIST_GPUS))
        self.assertEqual(self.cudafit("doctor", "--python", folder)["findings"], [])
        self.assertEqual(self.cudafit("undo", "--yes")["status"], 0)
        self.assertEqual(
            self.python(folder, "import google.protobuf as p; print(p.__version__)"), "4.24.4\n"
        )

    def test_a_framework_is_replaced_only_on_request_and_a_failed_swap_costs_no_libraries(self):
        """With wheels that hold an empty package. No protobuf is to be had."""
        folder, wheels = self.scratch / "env", self.scratch / "wheels"
        subprocess.run([LAB / "python3.10/bin/python", "-m", "venv", folder], check=True)
        present = ["tensorflow_cpu-2.9.0", "protobuf-4.21.0", "private_tool-1.0"]
        files = [
            empty_wheel(wheels, name) for name in [*present, "tensorflow-2.10.1", "numpy-1.26.4"]
        ]
        self.variables |= {
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(wheels),
            "CUDAFIT_MIRROR": mirror(archives()),
        }
        pip = [folder / "bin/python", "-m", "pip"]
        subprocess.run(
            [*pip, "install", "-q", *files[:3]], env=self.variables, check=True, capture_output=True
        )
        own = ["--catalog", archives() / "catalog.json", "--python", folder, *STAND_IN]

        def installed():
            return subprocess.check_output([*pip, "freeze"], env=self.variables, text=True)

        before = installed()
        self.assertEqual(self.cudafit("fix", *own, "--yes")["causes"], ["cpu-only-build"])
        self.assertEqual(installed(), before)
        replaced = self.cudafit("fix", *own, "--yes", "--replace-framework")
        failures = [failure["kind"] for failure in replaced["failed_repairs"]]
        self.assertEqual((replaced["status"], failures), (1, ["no-wheel"]))
        self.assertEqual(self.cudafit("doctor", *own)["causes"], ["python-package-conflict"])
        self.cudafit("report", *own, "-o", self.scratch / "log.txt")
        page = (self.scratch / "log.txt").read_text()
        self.assertIn("The last work failed", page.splitlines()[2])
        self.assertNotIn("private-tool", page)
        self.assertEqual([self.cudafit("undo", "--yes")["undone"] for _ in range(2)], [1, None])
        self.assertEqual(installed(), before)

    def test_uv_moves_what_the_new_framework_needs_and_keeps_what_no_index_has(self):
        folder, wheels = self.scratch / "env", self.scratch / "wheels"
        subprocess.run(
            [LAB / "python3.10/bin/python", "-m", "venv", "--without-pip", folder], check=True
        )
        for release in ("tensorflow_cpu-2.9.0", "keras-2.9.0", "six-1.0+corp", "numpy-1.23.0"):
            unzip(empty_wheel(self.scratch, release), folder / SITE, lambda name: name)
        empty_wheel(wheels, "tensorflow-2.10.1", "keras>=2.10", "six", "numpy", "absl<2")
        # The newest Keras does not go with this TensorFlow, which only a resolver finds out.
        empty_wheel(wheels, "keras-2.11.0", "absl>=2")
        for release in ("keras-2.10.0", "absl-1.0", "absl-2.0", "six-2.0"):
            empty_wheel(wheels, release)
        self.variables |= {"PIP_INDEX_URL": index(), "PIP_FIND_LINKS": str(wheels)}
        self.variables["CUDAFIT_MIRROR"] = mirror(archives())
        own = ["--catalog", archives() / "catalog.json", "--python", folder, *STAND_IN]
        before = fingerprint(folder)
        (repair,) = self.cudafit("fix", *own, "--yes", "--replace-framework")["repairs"]
        self.assertEqual(
            {package["name"]: package["to"] for package in repair["packages"]},
            {"tensorflow-cpu": None, "tensorflow": "2.10.1", "keras": "2.10.0", "absl": "1.0"},
        )
        self.assertTrue((folder / SITE / "keras-2.10.0.dist-info").exists())
        self.cudafit("--offline", "undo", "--yes")
        self.assertEqual(fingerprint(folder), before)
