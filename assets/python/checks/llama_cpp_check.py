"""llama-cpp-python needs a model for anything of its own, so its ggml is asked to compute."""

import ctypes
from pathlib import Path

from harness import Check, NoDevice, NoTest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FLOAT_32 = 0
# Room for the descriptions of a few tensors and one graph. The numbers lie on the device.
CONTEXT_BYTES = 16 << 20


class Settings(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("buffer", ctypes.c_void_p), ("no_alloc", ctypes.c_bool))


class LlamaCpp(Check):
    def start(self) -> None:
        module = self.load("llama_cpp.llama_cpp")
        folder = Path(module._lib._name).parent
        files = (file for file in sorted(folder.glob("*ggml*")) if file.suffix in (".so", ".dll"))
        wanted = (file for file in files if file.stem.endswith(("ggml", "ggml-base")))
        self.libraries = [module._lib, *(ctypes.CDLL(str(file)) for file in wanted)]
        # The first releases cannot be told where to compute.
        if not self.has("backend_alloc_ctx_tensors"):
            raise NoTest
        self.begin("ggml_backend_init")
        self.backend = self.open_backend()
        if not self.backend.value:
            raise NoDevice

    def open_backend(self) -> "Any":
        if self.has("backend_init_by_name"):  # From 0.3.2.
            return self.call("backend_init_by_name", b"CUDA0" if self.on_gpu else b"CPU", None)
        if not self.on_gpu:
            return self.call("backend_cpu_init")
        if not self.has("backend_cuda_init"):
            raise NoDevice
        return self.call("backend_cuda_init", 0)

    def has(self, name: str) -> bool:
        return any(hasattr(one, "ggml_" + name) for one in self.libraries)

    def call(self, name: str, *arguments: "Any") -> "Any":
        """Every number that these functions take has 64 bits, or is small."""
        library = next(one for one in self.libraries if hasattr(one, "ggml_" + name))
        function = library["ggml_" + name]
        function.restype = ctypes.c_void_p
        wide = (ctypes.c_int64(one) if isinstance(one, int) else one for one in arguments)
        return ctypes.c_void_p(function(*wide))

    def compute(self, operations: "list[str]", *arrays: "Any") -> "Any":
        """On square matrices. Each operation after the first takes the result before it."""
        size, out = len(arrays[0]), arrays[0] * float("nan")
        context = self.call("init", Settings(CONTEXT_BYTES, None, True))
        inputs = [self.call("new_tensor_2d", context, FLOAT_32, size, size) for _ in arrays]
        results, graph = inputs, self.call("new_graph", context)
        for operation in operations:
            results = [self.call(operation, context, *results)]
        self.call("build_forward_expand", graph, results[0])
        if not self.call("backend_alloc_ctx_tensors", context, self.backend).value:
            raise MemoryError("out of memory")
        for tensor, array in zip(inputs, arrays):
            self.call("backend_tensor_set", tensor, array.ctypes.data, 0, array.nbytes)
        self.call("backend_graph_compute", self.backend, graph)
        self.call("backend_tensor_get", results[0], out.ctypes.data, 0, out.nbytes)
        return out

    def rectified(self, numbers: "Any") -> "Any":
        return self.compute(["add", "relu"], numbers, numbers * 0 + 1)

    def product(self, left: "Any", right: "Any") -> "Any":
        """ggml multiplies the second by the transpose of the first."""
        return self.compute(["mul_mat"], right.T.copy(), left)


CHECK = LlamaCpp
