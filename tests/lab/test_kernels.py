"""The reader of fat binaries against NVIDIA's cuobjdump, and the cards that it refuses."""

import json
import re
import subprocess

import pytest
from bench import LAB, PROGRAM, REPO, Case, unzip
from fat import library
from test_frameworks import add_torch, kinds, site
from wine import add


def ours(path):
    """What counts, and all that is linked in, with the strays."""
    request = json.dumps({"kind": "kernels", "path": str(path)})
    reply = subprocess.check_output([PROGRAM, "worker"], input=request, text=True)
    return [set(words.split()) for words in json.loads(reply.split(maxsplit=1)[1])]


def nvidias(path):
    """CUDA 13's tool refuses old cards. Its list of files would leave out the f of sm_100f."""
    is_old = any(re.fullmatch(r"sm_3\d", word) for word in ours(path)[1])
    tool = LAB / f"downloads/cuobjdump-{12 if is_old else 13}"

    def found(option, pattern):
        output = subprocess.run([tool, option, path], capture_output=True, text=True).stdout
        return re.findall(pattern, output, re.M)

    machine_code = found("--dump-elf-symbols", r"^Fatbin elf code:\n=+\narch = (sm_\w+)$")
    ptx = found("--list-ptx", r"\.sm_(\w+)\.ptx$")
    return {*machine_code, *(f"compute_{number}" for number in ptx)}


class Reader(Case):
    def member(self, wheels, name):
        (wheel,) = LAB.glob(wheels)
        unzip(wheel, self.scratch, lambda entry: entry.endswith(f"/{name}") and name)
        return self.scratch / name

    def assert_agrees(self, path):
        with self.subTest(path.name):
            self.assertGreater(len(ours(path)[0]), 3)
            self.assertEqual(ours(path)[1], nvidias(path))

    def test_libraries_of_cuda_11_to_13_and_their_twins_for_windows(self):
        for wheels, stem, tag in [
            ("mirror/nvidia_cublas_cu11*{}", "cublas", 11),
            ("mirror/nvidia_curand_cu11*{}", "curand", 10),
            ("mirror/nvidia_cusparse_cu11*{}", "cusparse", 11),
            ("mirror/nvidia_cudnn_cu11*{}", "cudnn_ops_infer", 8),
            ("newer/nvidia_cublas_cu12*{}", "cublas", 12),
            ("newer/nvidia_curand_cu12*{}", "curand", 10),
            ("newer/nvidia_cudnn_cu12*{}", "cudnn_ops", 9),
        ]:
            own = self.member(wheels.format("linux*"), f"lib{stem}.so.{tag}")
            self.assert_agrees(own)
            twin = self.member(wheels.format("win_amd64*"), f"{stem}64_{tag}.dll")
            self.assertEqual(ours(twin)[0], ours(own)[0], twin.name)
        self.assert_agrees(self.member("cuda-13.5/nvidia_cublas*", "libcublas.so.13"))
        self.assert_agrees(self.member("cuda-13.5/nvidia_cudnn*", "libcudnn_ops.so.9"))
        self.assert_agrees(LAB / "current/vllm/vllm/_C_stable_libtorch.abi3.so")
        self.assert_agrees(
            LAB / "current/onnxruntime/onnxruntime/capi/libonnxruntime_providers_cuda.so"
        )

    @pytest.mark.variant
    def test_libraries_of_cuda_10(self):
        for package in LAB.glob("mirror/linux-64/cudatoolkit-10*"):
            folder = self.scratch / package.stem
            subprocess.run(["micromamba", "package", "extract", package, folder], check=True)
            for stem in ("cublas", "curand"):
                self.assert_agrees((folder / f"lib/lib{stem}.so").resolve())


class Cards(Case):
    def plan(self, requirement, card, system="linux"):
        words = ["--os", system, "--driver", "581.00", "--gpu", card]
        return self.cudafit("plan", "--framework", requirement, *words)

    def test_a_named_release_is_refused_with_the_one_that_fits(self):
        for requirement, system, card in [
            ("ctranslate2==4.9.4", "linux", "5.2"),
            ("onnxruntime-gpu==1.26", "windows", "8.0"),
            ("onnxruntime-gpu==1.32", "linux", "10.0"),
        ]:
            with self.subTest(requirement):
                (finding,) = self.plan(requirement, card, system)["findings"]
                self.assertEqual(finding["kind"], "no-kernels-in-release")
                fitting = finding["fitting"].replace(" ", "==")
                self.assertTrue(self.plan(fitting, card, system)["possible"], fitting)
                self.assertTrue(self.plan(requirement, "8.6", system)["possible"])
        self.assertEqual(kinds(self.plan("paddlepaddle-gpu==2.6.2", "12.0")), ["no-kernels"])

    def test_the_catalogue_records_what_the_installed_files_have(self):
        recorded = json.loads((REPO / "manifests/kernels.json").read_text())["packages"]
        for name, package, version, card in [
            ("ctranslate2", "ctranslate2", "4.5.0", "52"),
            ("paddle", "paddlepaddle-gpu", "2.6.2", "90"),
        ]:
            found = self.cudafit("doctor", "--python", LAB / name, DOUBLE_CAPABILITY=card)
            (finding,) = found["findings"]
            self.assertEqual(finding["built"], recorded[package][version]["linux"])

    def test_a_cudnn_that_has_dropped_the_card_is_named_and_not_reused(self):
        environment = self.environment("onnxruntime-11")
        folder = site(environment) / "nvidia/cudnn/lib"
        for part in ("", *(f"_{a}_{b}" for a in ("ops", "cnn", "adv") for b in ("infer", "train"))):
            library(folder / f"libcudnn{part}.so.8", "sm_80 compute_80")
        variables = {"LD_LIBRARY_PATH": f"{self.bare['LD_LIBRARY_PATH']}:{folder}"}
        for card, is_fit in [("75", False), ("86", True)]:
            words = ["--python", environment]
            found = self.cudafit("doctor", *words, DOUBLE_CAPABILITY=card, **variables)
            plan = self.cudafit("fix", "--dry-run", *words, DOUBLE_CAPABILITY=card, **variables)
            self.assertEqual("library-without-kernels" not in kinds(found), is_fit)
            self.assertEqual(str(folder / "libcudnn.so.8") in plan["reused"], is_fit)

    def test_vllm_is_judged_by_all_of_its_binaries_and_asks_for_no_library(self):
        environment = self.environment("xgboost")
        add_torch("torch-cuda", site(environment))
        add(LAB / "current/vllm", site(environment))

        def of_vllm(card):
            found = self.cudafit("doctor", "--python", environment, DOUBLE_CAPABILITY=card)
            self.assertNotIn("missing-library", found["causes"])
            return [one["kind"] for one in found["findings"] if one["package"] == "vllm"]

        self.assertEqual(of_vllm("86"), ["companion-for-other-release"])
        version = site(environment) / "torch/version.py"
        version.write_text("__version__ = '2.14.0+cu130'\ncuda = '13.0'\n")
        self.variables |= {"DOUBLE_CUDA": "13000", "DOUBLE_DRIVER": "581.00"}
        # Most of its binaries have no code for 7.5, but the main one has.
        self.assertEqual((of_vllm("75"), of_vllm("70")), ([], ["companion-without-kernels"]))
