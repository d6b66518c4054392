"""Stage 5 of the check: TensorFlow computes on one device, and may not fall back to another.

Graphs and sessions are the one interface that all releases from 1.5 on have. Inputs are fed, so
that nothing is folded into a constant on the CPU, and are small integers, which TF32 holds exactly.
"""

import importlib
import json
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class NoDevice(Exception):
    pass


class Check:
    def __init__(self, device: str) -> None:
        self.device = device
        self.step = "import tensorflow"
        self.errors = []  # type: list[float]

    def start(self) -> None:
        os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"
        self.tf = importlib.import_module("tensorflow")
        self.np = importlib.import_module("numpy")
        self.v1 = getattr(self.tf.compat, "v1", self.tf)
        self.random = self.np.random.RandomState(1)
        self.step = "tf.Session"
        config = self.v1.ConfigProto(allow_soft_placement=False)
        config.gpu_options.allow_growth = True
        self.session = self.v1.Session(graph=self.tf.Graph(), config=config)
        if not any(d.name.endswith(":" + self.device[1:]) for d in self.session.list_devices()):
            raise NoDevice

    def integers(self, *shape: int) -> "Any":
        return self.random.randint(-4, 5, shape).astype("float32")

    def run(self, step: str, build: "Any", inputs: "list[Any]", expected: "list[Any]") -> float:
        """Returns the milliseconds of a second run; the first also loads and compiles."""
        self.step = step
        with self.session.graph.as_default(), self.tf.device(self.device):
            feeds = [self.v1.placeholder("float32", value.shape) for value in inputs]
            outputs = build(*feeds)
        for _ in range(2):
            start = time.perf_counter()
            results = self.session.run(outputs, dict(zip(feeds, inputs)))
        elapsed = (time.perf_counter() - start) * 1e3
        self.errors += [float(abs(got - want).max()) for got, want in zip(results, expected)]
        return elapsed

    def multiply(self, size: int) -> "dict[str, Any]":
        left, right = self.integers(size, size), self.integers(size, size)
        start = time.perf_counter()
        product = left.dot(right)
        cpu_ms = (time.perf_counter() - start) * 1e3
        gpu_ms = self.run(
            "tf.matmul", lambda a, b: [self.tf.matmul(a, b)], [left, right], [product]
        )
        return {"gpu_ms": gpu_ms, "cpu_ms": cpu_ms}

    def convolve(self) -> None:
        image, kernel = self.integers(1, 12, 14, 3), self.integers(3, 3, 3, 4)
        upstream = self.integers(1, 10, 12, 4)
        output, gradient = self.np.zeros_like(upstream), self.np.zeros_like(kernel)
        for row, column in self.np.ndindex(3, 3):
            window = image[:, row : row + 10, column : column + 12, :]
            output += window.dot(kernel[row, column])
            gradient[row, column] = self.np.einsum("nyxc,nyxk->ck", window, upstream)

        def build(x: "Any", w: "Any", dy: "Any") -> "list[Any]":
            y = self.tf.nn.conv2d(x, w, [1, 1, 1, 1], "VALID")
            return [y, self.tf.gradients(y, w, dy)[0]]

        self.run("tf.nn.conv2d", build, [image, kernel, upstream], [output, gradient])

    def compile(self) -> None:
        """A sine comes from libdevice, and XLA's result goes through ptxas."""
        option = "experimental_compile" if self.tf.__version__.startswith("2.4.") else "jit_compile"
        sine = self.tf.function(lambda x: [self.tf.sin(x) * 8], autograph=False, **{option: True})
        numbers = self.integers(64)
        self.run("tf.function(jit_compile=True)", sine, [numbers], [self.np.sin(numbers) * 8])


def outcome(request: "dict[str, Any]") -> "dict[str, Any]":
    check = Check(request["device"])
    try:
        check.start()
        measure = check.multiply(request["size"])
        check.convolve()
        if request["compile"]:
            check.compile()
    except NoDevice:
        return {"Err": {"no-gpu": {}}}
    except Exception as error:
        detail = " ".join("{}: {}".format(type(error).__name__, error).split())[:400]
        return {"Err": {"raised": {"step": check.step, "detail": detail}}}
    measure["error"] = max(check.errors) if check.np.isfinite(check.errors).all() else None
    return {"Ok": measure}


if __name__ == "__main__":
    print("\n@cudafit " + json.dumps(outcome(json.loads(sys.stdin.read()))), flush=True)
