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
        """By way of lists, since it may have been built for another NumPy."""
        device = "cuda" if self.on_gpu else "cpu"
        tensors = (self.torch.tensor(array.tolist(), device=device) for array in arrays)
        return self.np.array(function(*tensors).tolist())

    def product(self, left: "Any", right: "Any") -> "Any":
        return self.run(self.torch.matmul, left, right)

    def convolution(self, image: "Any", kernel: "Any") -> "Any":
        return self.run(self.torch.nn.functional.conv2d, image, kernel)


if __name__ == "__main__":
    answer(Torch)
