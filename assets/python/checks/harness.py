"""Stage 5 of the check: a framework computes on one device, and may not fall back to another.

Inputs are small integers, which TF32 holds exactly. The request comes on standard input.
"""

import importlib
import json
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class NoDevice(Exception):
    pass


class Check:
    """A framework's script supplies `start` and `product`, and `convolution` if it has one."""

    def __init__(self, request: "dict[str, Any]") -> None:
        self.request = request
        self.on_gpu = bool(request["gpu"])
        self.step = "import"
        self.errors = []  # type: list[float]

    def load(self, module: str) -> "Any":
        self.step = "import " + module
        return importlib.import_module(module)

    def start(self) -> None:
        raise NotImplementedError

    def product(self, left: "Any", right: "Any") -> "Any":
        raise NotImplementedError

    def convolution(self, image: "Any", kernel: "Any") -> "Any":
        """Channels come first, and there is no padding."""
        return None

    def integers(self, *shape: int) -> "Any":
        return self.random.randint(-4, 5, shape).astype("float32")

    def compare(self, got: "Any", expected: "Any") -> None:
        self.errors.append(float(abs(got - expected).max()))

    def timed(self, work: "Any") -> "tuple[Any, float]":
        """The milliseconds are a second run's; the first also loads and compiles."""
        work()
        start = time.perf_counter()
        return work(), (time.perf_counter() - start) * 1e3

    def multiply(self) -> "dict[str, Any]":
        self.step = "matmul"
        left, right = (self.integers(self.request["size"], self.request["size"]) for _ in range(2))
        expected, cpu_ms = self.timed(lambda: left.dot(right))
        got, gpu_ms = self.timed(lambda: self.product(left, right))
        self.compare(got, expected)
        return {"gpu_ms": gpu_ms, "cpu_ms": cpu_ms}

    def convolve(self) -> None:
        self.step = "convolution"
        image, kernel = self.integers(1, 3, 12, 14), self.integers(4, 3, 3, 3)
        got, expected = self.convolution(image, kernel), 0
        for row, column in self.np.ndindex(3, 3):
            window = image[:, :, row : row + 10, column : column + 12]
            expected += self.np.einsum("ncyx,kc->nkyx", window, kernel[:, :, row, column])
        if got is not None:
            self.compare(got, expected)

    def outcome(self) -> "dict[str, Any]":
        try:
            self.start()
            self.np = self.load("numpy")
            self.random = self.np.random.RandomState(1)
            measure = self.multiply()
            self.convolve()
        except NoDevice:
            return {"Err": {"no-gpu": {}}}
        except Exception as error:
            detail = " ".join("{}: {}".format(type(error).__name__, error).split())[:400]
            return {"Err": {"raised": {"step": self.step, "detail": detail}}}
        measure["error"] = max(self.errors) if self.np.isfinite(self.errors).all() else None
        return {"Ok": measure}


def answer(kind: "type[Check]") -> None:
    print("\n@cudafit " + json.dumps(kind(json.loads(sys.stdin.read())).outcome()), flush=True)
