"""Stage 5 of the check: a framework computes on one device, and may not fall back to another."""

import contextlib
import importlib
import math
import time

from problems import Array, Convolution, Problems

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


class NoDevice(Exception):
    pass


class NoTest(Exception):
    """This release has nothing that the script could compute with."""


class Check:
    """A framework's script supplies `start`, `rectified`, `product`, and any `convolution`."""

    def __init__(self, request: "dict[str, Any]", tell: "Callable[[str, str], None]") -> None:
        self.request = request
        self.on_gpu = bool(request["gpu"])
        self.tell = tell
        self.problems = Problems()
        self.errors = []  # type: list[float]

    def begin(self, step: str) -> None:
        self.tell("step", step)

    def load(self, module: str) -> "Any":
        self.begin("import " + module)
        return importlib.import_module(module)

    def start(self) -> None:
        raise NotImplementedError

    def card(self) -> "Any":
        """The name of the GPU that it has taken, if it tells."""
        return None

    def rectified(self, numbers: "Any") -> "Any":
        """`relu(x + 1)`, which no library of NVIDIA's computes for it."""
        raise NotImplementedError

    def product(self, left: "Any", right: "Any") -> "Any":
        raise NotImplementedError

    def convolution(self, image: "Any", kernel: "Any") -> "Any":
        """With the stride of `problems.STRIDE`."""
        return None

    def try_companions(self) -> None:
        """The packages that were compiled for the framework."""

    def array(self, array: Array) -> "Any":
        """In the form that the framework takes. All but PyTorch need NumPy anyway."""
        numpy = importlib.import_module("numpy")
        return numpy.array(array.numbers, "float32").reshape(array.shape)

    def compare(self, got: "Any", expected: "list[float]") -> None:
        numbers = got if isinstance(got, list) else got.reshape(-1).tolist()
        is_whole = len(numbers) == len(expected) and all(map(math.isfinite, numbers))
        differences = (abs(a - b) for a, b in zip(numbers, expected))
        self.errors.append(max(differences) if is_whole else math.inf)

    def timed(self, work: "Any") -> "tuple[Any, float]":
        """The milliseconds are a second run's; the first also loads and compiles."""
        work()
        start = time.perf_counter()
        return work(), (time.perf_counter() - start) * 1e3

    def name_card(self) -> None:
        """A release that cannot tell the name may still compute."""
        with contextlib.suppress(Exception):
            name = self.card() if self.on_gpu else None
            if name:
                self.tell("card", name.decode() if isinstance(name, bytes) else str(name))

    def run_own_kernel(self) -> None:
        """Products and convolutions go to cuBLAS and cuDNN, which have code for more cards."""
        self.begin("relu(x + 1)")
        numbers = self.problems.integers(16, 16)
        expected = [max(number + 1, 0) for number in numbers.numbers]
        self.compare(self.rectified(self.array(numbers)), expected)

    def multiply(self) -> "dict[str, Any]":
        self.begin("matmul")
        left, right, expected = self.problems.product(self.request["size"])
        arrays = self.array(left), self.array(right)
        got, gpu_ms = self.timed(lambda: self.product(*arrays))
        self.compare(got, expected)
        return {"gpu_ms": gpu_ms, "cpu_ms": self.request["cpu_ms"]}

    def convolve(self) -> None:
        self.begin("convolution")
        problem = Convolution(self.problems)
        got = self.convolution(self.array(problem.image), self.array(problem.kernel))
        if got is not None:
            self.compare(got, problem.output)

    def outcome(self) -> "dict[str, Any]":
        try:
            self.start()
            self.name_card()
            self.run_own_kernel()
            measure = self.multiply()
            self.convolve()
            self.try_companions()
        except NoDevice:
            return {"Err": {"no-gpu": {}}}
        except NoTest:
            return {"Err": {"no-test": {}}}
        worst = max(self.errors)
        return {"Ok": dict(measure, error=worst if math.isfinite(worst) else None)}
