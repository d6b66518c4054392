"""Machines that their owners have already tried to fix, built under Wine from small DLLs.

States of the hardware are snapshots in src/diagnose/tests.rs.
"""

import json
import shutil
import subprocess

from bench import PROGRAM, driver
from broken import TOOLKITS, BrokenMachine, built, cuda, cudnn, put
from wine import USER_VARIABLES

OFFLINE = "--offline"


class WhereTheLoaderLooks(BrokenMachine):
    def test_a_healthy_machine(self):
        self.set_path(self.toolkit("11.2", "8.1.0"))
        result = self.doctor()
        self.assertEqual((result["findings"], result["status"]), ([], 0))

    def test_the_wrong_copy_comes_first(self):
        self.set_path(cudnn(self.drive / "old", "8.0.5"), self.toolkit("11.2", "8.1.0"))
        (row,) = [
            row
            for row in self.doctor()["environments"][0]["libraries"]
            if row["name"] == "cudnn64_8.dll"
        ]
        self.assertEqual(
            [copy["identity"]["version"] for copy in row["copies"]], ["8.0.5", "8.1.0"]
        )
        self.assert_mended(["wrong-copy-wins"], False, OFFLINE)

    def test_libraries_of_two_releases_lack_a_symbol(self):
        good = self.toolkit("11.2", "8.1.0")
        put(built("cublas64_11.dll", "11.2.1", ("cublasNewer",)), good / "cublas64_11.dll")
        put(
            built("cusolver64_11.dll", "11.2.1", takes=("cublas64_11.dll", "cublasNewer")),
            good / "cusolver64_11.dll",
        )
        self.set_path(self.toolkit("11.0"), good)
        (finding,) = self.assert_mended(["symbol-missing"], False, OFFLINE)
        self.assertEqual(
            (finding["symbol"], finding["libraries"]),
            ("cublasNewer", ["cusolver64_11.dll", "cublas64_11.dll"]),
        )

    def test_the_editor_was_started_before_path_changed(self):
        folder = self.windows(self.toolkit("11.2", "8.1.0"))
        self.set_value(USER_VARIABLES, "PATH", folder)
        self.command = lambda: ["wine", "cmd", "/c", r"C:\old.bat"]
        (self.drive / "old.bat").write_text(
            "@set PATH=C:\\windows\r\n@C:\\Downloads\\cudafit.exe %*\r\n"
        )
        self.assert_mended(["stale-path"], False, OFFLINE)

    def test_path_was_set_in_one_console_only(self):
        folder = self.windows(self.toolkit("11.2", "8.1.0"))
        self.assert_mended(["only-in-this-terminal"], False, OFFLINE, WINEPATH=folder)

    def test_path_was_too_long_for_the_installer(self):
        self.toolkit("11.2", "8.1.0")
        self.set_path(
            *(rf"C:\Program Files\Some long program {number}\bin" for number in range(60))
        )
        self.assert_mended(["path-was-full"], False, OFFLINE)

    def test_python_from_the_microsoft_store(self):
        (self.folder / "pyvenv.cfg").write_text(
            r"home = C:\WindowsApps\PythonSoftwareFoundation.Python.3.10_qbz5n2kfra8p0"
        )
        self.set_path(self.toolkit("11.2", "8.1.0"))
        self.assert_mended(["store-python"], False, OFFLINE)

    def test_a_conda_environment_that_is_not_activated(self):
        folder = cudnn(cuda(self.folder / "Library/bin", "11.2"), "8.1.0")
        (folder / "libdevice.10.bc").touch()
        self.assert_mended(["conda-not-activated"], True, OFFLINE)
        self.assertEqual(self.cudafit("list")["sets"][0]["components"], [])

    def test_cudnns_nested_folder(self):
        nested = self.drive / "Program Files/NVIDIA/CUDNN/v8.2/bin"
        cudnn(nested / "10.2", "8.2.1", for_cuda=10)
        cudnn(nested / "11.8/x64", "8.2.1")
        self.set_path(self.toolkit("11.2"), nested)
        (finding,) = self.assert_mended(["not-searched"], False, OFFLINE)
        self.assertTrue(finding["folder"].endswith(r"11.8\x64"), finding)

    def test_the_newest_cuda_and_cudnn_were_installed(self):
        self.set_path(cudnn(cuda(self.drive / TOOLKITS / "v13.0/bin/x64", "13.0"), "9.16.0"))
        (finding,) = self.assert_mended(["wrong-release"], True, OFFLINE)
        self.assertEqual((finding["installed"], len(finding["libraries"])), (["13.0"], 7))

    def test_cudnn_was_copied_in_part_or_into_bin_bin(self):
        folder = self.toolkit("11.2")
        put(cudnn(folder / "bin", "8.1.0") / "cudnn64_8.dll", folder / "cudnn64_8.dll")
        self.set_path(folder)
        (finding,) = self.assert_mended(["cudnn-incomplete"], False, OFFLINE)
        self.assertEqual(len(finding["libraries"]), 6)

    def test_cudnn_parts_of_two_versions(self):
        folder = self.toolkit("11.2", "8.1.0")
        put(built("cudnn_cnn_infer64_8.dll", "8.0.5"), folder / "cudnn_cnn_infer64_8.dll")
        self.set_path(folder)
        self.assert_mended(["cudnn-mixed"], True, OFFLINE)

    def test_zlibwapi_is_wanted_only_by_a_cudnn_that_imports_it(self):
        folder, name = self.toolkit("11.2", "8.9.7"), "cudnn_cnn_infer64_8.dll"
        self.set_path(folder)
        self.assertEqual(self.doctor()["findings"], [])
        self.assertEqual(self.fix()["downloads"], [])
        self.cudafit("undo", "--yes")
        put(built(name, "8.9.7", takes=("zlibwapi.dll", "inflate")), folder / name)
        self.assertEqual(
            [finding["kind"] for finding in self.doctor()["findings"]], ["zlib-missing"]
        )
        self.assertEqual(
            [download["name"][:12] for download in self.fix()["downloads"]], ["libzlib-wapi"]
        )
        self.assertEqual(self.doctor()["findings"], [])


class FilesThatAreWrong(BrokenMachine):
    def test_cudnn_for_another_cuda(self):
        self.set_path(cudnn(self.toolkit("11.2"), "8.2.1", for_cuda=12))
        self.assert_mended(["cudnn-for-other-cuda"], True, OFFLINE)

    def test_two_frameworks_with_two_cudnns(self):
        cudnn(self.site / "torch/lib", "8.2.4")
        self.set_path(self.toolkit("11.2", "8.1.0"))
        self.assert_mended(["neighbour-conflict"], False, OFFLINE)

    def test_a_renamed_dll(self):
        folder = self.toolkit("11.0", "8.1.0")
        renamed = put(folder / "cusolver64_10.dll", folder / "cusolver64_11.dll")
        self.set_path(folder)
        self.assert_mended(["renamed"], True, OFFLINE)
        self.assertFalse(renamed.exists())
        self.cudafit("undo", "--yes")
        self.assertEqual(renamed.read_bytes(), (folder / "cusolver64_10.dll").read_bytes())

    def test_a_single_dll_from_a_download_site(self):
        stray = put(built("cudart64_110.dll", "11.0.1"), self.system32 / "cudart64_110.dll")
        self.assert_mended(["libraries-missing", "stray"], True, OFFLINE)
        self.assertFalse(stray.exists())

    def test_cupti_in_its_own_folder(self):
        self.tensorflow("2.2.0")
        folder = self.toolkit("10.1", "7.6.5")
        put(
            built("cupti64_101.dll", "10.1.1"), folder.parent / "extras/CUPTI/lib64/cupti64_101.dll"
        )
        self.set_path(folder)
        self.assert_mended(["cupti-not-searched"], False)


class Environments(BrokenMachine):
    def test_the_libraries_are_inside_the_environment(self):
        cudnn(self.site / "nvidia/cudnn/bin", "8.2.1")
        self.set_path(self.toolkit("11.2"))
        self.assert_mended(["inside-environment"], False, OFFLINE)

    def test_a_portable_python_that_reads_no_pth_files(self):
        self.assert_mended(["libraries-missing"], True, OFFLINE)
        (self.folder / "python37._pth").write_text("Lib\nLib/site-packages\n#import site\n")
        self.assertEqual([found["kind"] for found in self.doctor()["findings"]], ["wiring-ignored"])

    def test_the_default_package_has_no_gpu_support(self):
        self.tensorflow("2.15.0")
        self.with_python()
        self.assertEqual(self.doctor()["causes"], ["cpu-only-build"])
        result = self.fix()
        self.assertEqual(
            (result["possible"], result["status"], self.cudafit("history")["entries"]),
            (False, 1, []),
        )

    def test_a_chinese_user_name_and_its_support_log_on_another_system(self):
        self.set_path(self.toolkit("11.2", "8.1.0"))
        self.set_value(USER_VARIABLES, "TEMP", r"C:\Users\小明\AppData\Local\Temp")
        self.cudafit(
            "report", "--python", self.windows(self.folder), "-o", r"C:\log.txt", *self.STAND_IN
        )
        self.assertNotIn("小明", (self.drive / "log.txt").read_text())
        replay = subprocess.run(
            [PROGRAM, "doctor", "--json", "--from", self.drive / "log.txt"],
            capture_output=True,
            env=self.bare,
        )
        self.assertEqual(json.loads(replay.stdout)["causes"], ["non-ascii-path"])
        self.assert_mended(["non-ascii-temp"], False, OFFLINE)
        self.assertEqual(
            json.loads((self.site / "_cudafit/tensorflow.json").read_text())["temp"],
            r"C:\home\sets\temp",
        )

    def test_a_copied_device_number(self):
        self.STAND_IN = ()
        shutil.copy(driver() / "nvcuda.dll", self.system32)
        self.set_path(self.toolkit("11.2", "8.1.0"))
        self.set_value(USER_VARIABLES, "CUDA_VISIBLE_DEVICES", "1")
        self.assertEqual(self.doctor()["causes"], ["gpu-hidden"])
        # The check at the end of that same run must find the GPU.
        result = self.fix(OFFLINE)
        self.assertEqual((result["findings"], result["stages"][1]["status"]), ([], "passed"))
        self.assertEqual(self.doctor()["findings"], [])
