"""The real Windows wheels of the other frameworks, under Wine. No Windows Python is started."""

import subprocess

from bench import REPO, fingerprint, headers, material, statuses, unzip, wide_mirror
from wine import WineCase, real_files

CUDA_11 = {"cudart64_110.dll", "cublasLt64_11.dll", "cublas64_11.dll", "cufft64_10.dll"}
CUDA_12 = {"cublasLt64_12.dll", "cublas64_12.dll", "cudnn64_9.dll"}
WHEELS = {
    "onnxruntime_gpu-1.18.1": ("11.8", {*CUDA_11, "cudnn64_8.dll"}),
    "cupy_cuda11x-13.6.0": (
        "11.2",
        CUDA_11 - {"cublasLt64_11.dll"}
        | {"nvrtc64_112_0.dll", "curand64_10.dll", "cusparse64_11.dll", "cusolver64_11.dll"},
    ),
    "onnxruntime_gpu-1.20.2": ("12.2", {*CUDA_12, "cudart64_12.dll", "cufft64_11.dll"}),
    "ctranslate2-4.5.0": (
        "12",
        {*CUDA_12, "cudnn_graph64_9.dll", "cudnn_ops64_9.dll", "cudnn_cnn64_9.dll"},
    ),
}


class WindowsWheels(WineCase):
    def setUp(self):
        super().setUp()
        self.variables["CUDAFIT_MIRROR"] = wide_mirror()

    def unpack(self, wheel, folder):
        unzip(material(f"{wheel}-*win_amd64.whl"), folder, lambda name: name)

    def test_each_is_read_and_its_libraries_load_in_a_portable_python(self):
        for wheel, (cuda, files) in WHEELS.items():
            with self.subTest(wheel):
                python = self.drive / wheel / "python_embeded"
                self.unpack(wheel, python / "Lib/site-packages")
                (python / "python310._pth").write_text("python310.zip\n.\nimport site\n")
                where = ["--python", self.windows(python.parent)]
                found = self.cudafit("doctor", *where, "--gpu", "8.6")
                self.assertEqual(
                    (
                        found["environments"][0]["need"]["cuda"],
                        {name for finding in found["findings"] for name in finding["libraries"]},
                    ),
                    (cuda, files),
                )
                self.assertEqual(statuses(self.cudafit("check", *where))["load"], "failed")
                result = self.cudafit("fix", *where, "--yes")
                self.assertEqual(statuses(result)["load"], "passed", result)
                self.assertEqual(self.cudafit("doctor", *where, "--gpu", "8.6")["findings"], [])
        (python / "python310._pth").write_text("python310.zip\n.\n#import site\n")
        self.assertEqual(
            self.cudafit("doctor", *where, "--gpu", "8.6")["findings"][0]["kind"], "wiring-ignored"
        )

    def test_an_exe_starts_by_its_script_and_a_packed_framework_is_read(self):
        folder = self.drive / "字幕 100% & co"
        folder.mkdir()
        libraries = [real_files() / "bin/cublas64_11.dll", real_files() / "bin/cudnn64_8.dll"]
        source = REPO / "tests/lab/doubles/uses_cuda.c"
        subprocess.run(
            [
                "x86_64-w64-mingw32-gcc",
                "-w",
                "-isystem",
                headers(),
                source,
                *libraries,
                "-o",
                folder / "app.exe",
            ],
            check=True,
        )
        exe, before = self.windows(folder / "app.exe"), fingerprint(folder)
        self.assertEqual(self.wine(exe), "")
        self.assertEqual(statuses(self.cudafit("fix", "--python", exe, "--yes"))["load"], "passed")
        self.assertIn("cuBLAS 11, cuDNN 8905", self.wine(self.exe, "run", exe, "--", exe))
        # Wine's cmd reads no path beyond ASCII from a script, so this one starts from a plain folder.
        folder = folder.rename(self.drive / "plain")
        self.assertIn(
            "cuBLAS 11, cuDNN 8905", self.wine("cmd", "/c", "call", r"C:\plain\app (GPU).cmd")
        )
        folder = folder.rename(self.drive / "字幕 100% & co")
        self.cudafit("undo", "--yes")
        self.assertEqual(fingerprint(folder), before)

        self.unpack("onnxruntime_gpu-1.18.1", folder / "_internal")
        found = self.cudafit("doctor", "--python", self.windows(folder), "--gpu", "8.6")
        self.assertEqual(set(found["findings"][0]["libraries"]), {*CUDA_11, "cudnn64_8.dll"})
