"""Graphs and sessions are the one interface that all releases from 1.5 on have. Inputs are fed,
so that nothing is folded into a constant on the CPU.
"""

import os

from harness import Check, NoDevice, answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class TensorFlow(Check):
    def start(self) -> None:
        os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"
        self.device = "/GPU:0" if self.on_gpu else "/CPU:0"
        self.tf = self.load("tensorflow")
        self.v1 = getattr(self.tf.compat, "v1", self.tf)
        self.step = "tf.Session"
        config = self.v1.ConfigProto(allow_soft_placement=False)
        config.gpu_options.allow_growth = True
        self.session = self.v1.Session(graph=self.tf.Graph(), config=config)
        if not any(d.name.endswith(":" + self.device[1:]) for d in self.session.list_devices()):
            raise NoDevice
        self.matmul = None  # type: Any

    def function(self, build: "Any", inputs: "list[Any]") -> "Any":
        with self.session.graph.as_default(), self.tf.device(self.device):
            feeds = [self.v1.placeholder("float32", value.shape) for value in inputs]
            outputs = build(*feeds)
        return lambda: self.session.run(outputs, dict(zip(feeds, inputs)))

    def check(self, step: str, build: "Any", inputs: "list[Any]", expected: "list[Any]") -> None:
        self.step = step
        for got, wanted in zip(self.function(build, inputs)(), expected):
            self.compare(got, wanted)

    def product(self, left: "Any", right: "Any") -> "Any":
        self.step = "tf.matmul"
        self.matmul = self.matmul or self.function(self.tf.matmul, [left, right])
        return self.matmul()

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

        self.check("tf.nn.conv2d", build, [image, kernel, upstream], [output, gradient])
        if self.request["compile"]:
            self.compile()

    def compile(self) -> None:
        """A sine comes from libdevice, and XLA's result goes through ptxas."""
        option = "experimental_compile" if self.tf.__version__.startswith("2.4.") else "jit_compile"
        sine = self.tf.function(lambda x: [self.tf.sin(x) * 8], autograph=False, **{option: True})
        numbers = self.integers(64)
        self.check("tf.function(jit_compile=True)", sine, [numbers], [self.np.sin(numbers) * 8])


if __name__ == "__main__":
    answer(TensorFlow)
