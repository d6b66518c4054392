"""A tensor stays on the device that it was made on."""

from harness import Check, NoDevice, answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Torch(Check):
    def start(self) -> None:
        self.torch = self.load("torch")
        if self.on_gpu and not self.torch.cuda.is_available():
            raise NoDevice

    def run(self, function: "Any", *arrays: "Any") -> "Any":
        device = "cuda" if self.on_gpu else "cpu"
        tensors = (self.torch.from_numpy(array).to(device) for array in arrays)
        return function(*tensors).cpu().numpy()

    def product(self, left: "Any", right: "Any") -> "Any":
        return self.run(self.torch.matmul, left, right)

    def convolution(self, image: "Any", kernel: "Any") -> "Any":
        return self.run(self.torch.nn.functional.conv2d, image, kernel)


if __name__ == "__main__":
    answer(Torch)
