"""A tensor stays on the device that it was made on."""

from harness import Check, NoDevice
from problems import STRIDE, Array
from torch_companions import OPERATIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Torch(Check):
    def start(self) -> None:
        self.torch = self.load("torch")
        self.begin("torch.cuda.is_available")
        if self.on_gpu and not self.torch.cuda.is_available():
            raise NoDevice

    def array(self, array: Array) -> "Any":
        """pip installs PyTorch without NumPy."""
        return self.torch.tensor(array.numbers, dtype=self.torch.float32).reshape(array.shape)

    def run(self, function: "Any", *arrays: "Any", **options: "Any") -> "Any":
        device = "cuda" if self.on_gpu else "cpu"
        return function(*(array.to(device) for array in arrays), **options).cpu()

    def card(self) -> "Any":
        return self.torch.cuda.get_device_name(self.torch.cuda.current_device())

    def rectified(self, numbers: "Any") -> "Any":
        return self.run(lambda x: self.torch.relu(x + 1), numbers)

    def product(self, left: "Any", right: "Any") -> "Any":
        return self.run(self.torch.matmul, left, right)

    def convolution(self, image: "Any", kernel: "Any") -> "Any":
        return self.run(self.torch.nn.functional.conv2d, image, kernel, stride=STRIDE)

    def try_companions(self) -> None:
        device = "cuda" if self.on_gpu else "cpu"
        for name in self.request.get("companions", []):
            module = self.load(name)
            if name in OPERATIONS:
                self.begin(name)
                OPERATIONS[name](self.torch, module, device)


CHECK = Torch
