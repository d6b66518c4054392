"""Picking a GPU where there is none ends the process, so they are counted first."""

from harness import Check, NoDevice
from problems import STRIDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Paddle(Check):
    def start(self) -> None:
        self.paddle = self.load("paddle")
        self.begin("paddle.set_device")
        if self.on_gpu and not self.paddle.device.cuda.device_count():
            raise NoDevice
        self.paddle.set_device("gpu" if self.on_gpu else "cpu")

    def card(self) -> "Any":
        return self.paddle.device.cuda.get_device_name()

    def rectified(self, numbers: "Any") -> "Any":
        return self.paddle.nn.functional.relu(self.paddle.to_tensor(numbers) + 1).numpy()

    def product(self, left: "Any", right: "Any") -> "Any":
        return self.paddle.matmul(*map(self.paddle.to_tensor, (left, right))).numpy()

    def convolution(self, image: "Any", kernel: "Any") -> "Any":
        tensors = map(self.paddle.to_tensor, (image, kernel))
        return self.paddle.nn.functional.conv2d(*tensors, stride=STRIDE).numpy()


CHECK = Paddle
