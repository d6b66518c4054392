"""Graphs and sessions are the one interface that all releases from 1.5 on have. Inputs are fed,
so that nothing is folded into a constant on the CPU.
"""

import math
import os

from harness import Check, NoDevice
from problems import STRIDE, Convolution

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class TensorFlow(Check):
    def start(self) -> None:
        os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"
        self.device = "/GPU:0" if self.on_gpu else "/CPU:0"
        self.tf = self.load("tensorflow")
        self.begin("tf.Session")
        self.v1 = getattr(self.tf.compat, "v1", self.tf)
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

    def card(self) -> "Any":
        """It passes over a card that it finds too weak, so its first need not be CUDA's."""
        devices = self.load("tensorflow.python.client.device_lib").list_local_devices()
        first = next(one for one in devices if one.name.endswith(":GPU:0"))
        return first.physical_device_desc.split("name: ")[1].split(",")[0]

    def rectified(self, numbers: "Any") -> "Any":
        """A cast is among the kernels that MLIR generates, which serve fewer cards than others."""

        def build(x: "Any") -> "Any":
            return self.tf.nn.relu(self.tf.cast(x, "float64") + 1)

        return self.function(build, [numbers])()

    def product(self, left: "Any", right: "Any") -> "Any":
        self.matmul = self.matmul or self.function(self.tf.matmul, [left, right])
        return self.matmul()

    def convolve(self) -> None:
        """On a CPU it takes channels last only, so the axes are turned there and back."""
        self.begin("tf.nn.conv2d")
        problem = Convolution(self.problems)
        inputs = [
            self.array(problem.image).transpose(0, 2, 3, 1),
            self.array(problem.kernel).transpose(2, 3, 1, 0),
            self.array(problem.upstream).transpose(0, 2, 3, 1),
        ]

        def build(x: "Any", w: "Any", dy: "Any") -> "list[Any]":
            y = self.tf.nn.conv2d(x, w, [1, STRIDE, STRIDE, 1], "VALID")
            return [y, self.tf.gradients(y, w, dy)[0]]

        output, gradient = self.function(build, inputs)()
        self.compare(output.transpose(0, 3, 1, 2), problem.output)
        self.compare(gradient.transpose(3, 2, 0, 1), problem.kernel_gradient)
        if self.request["compile"]:
            self.compile()

    def compile(self) -> None:
        """A sine comes from libdevice, and XLA's result goes through ptxas."""
        self.begin("tf.function(jit_compile=True)")
        option = "experimental_compile" if self.tf.__version__.startswith("2.4.") else "jit_compile"
        sine = self.tf.function(lambda x: self.tf.sin(x) * 8, autograph=False, **{option: True})
        angles = self.problems.integers(64)
        got = self.function(sine, [self.array(angles)])()
        self.compare(got, [math.sin(angle) * 8 for angle in angles.numbers])


CHECK = TensorFlow
