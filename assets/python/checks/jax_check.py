"""It computes where its inputs are, and compiles everything that it runs."""

import os

from harness import Check, NoDevice
from problems import STRIDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Jax(Check):
    def start(self) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        self.jax = self.load("jax")
        self.begin("jax.devices")
        devices = self.jax.devices() if self.on_gpu else self.jax.devices("cpu")
        self.device = devices[0]
        if self.on_gpu and self.device.platform != "gpu":
            raise NoDevice

    def card(self) -> "Any":
        return self.device.device_kind

    def rectified(self, numbers: "Any") -> "Any":
        on_device = self.jax.device_put(numbers, self.device)
        return self.jax.device_get(self.jax.numpy.maximum(on_device + 1, 0))

    def product(self, left: "Any", right: "Any") -> "Any":
        arrays = self.jax.device_put((left, right), self.device)
        return self.jax.device_get(self.jax.numpy.dot(*arrays))

    def convolution(self, image: "Any", kernel: "Any") -> "Any":
        arrays = self.jax.device_put((image, kernel), self.device)
        return self.jax.device_get(self.jax.lax.conv(*arrays, (STRIDE, STRIDE), "VALID"))


CHECK = Jax
