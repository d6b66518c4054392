"""CuPy has no CPU to fall back to."""

from harness import Check, NoDevice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class CuPy(Check):
    def start(self) -> None:
        self.cupy = self.load("cupy")
        self.begin("cupy.cuda.runtime.getDeviceCount")
        if not self.cupy.cuda.runtime.getDeviceCount():
            raise NoDevice

    def card(self) -> "Any":
        return self.cupy.cuda.runtime.getDeviceProperties(self.cupy.cuda.Device().id)["name"]

    def rectified(self, numbers: "Any") -> "Any":
        return self.cupy.maximum(self.cupy.asarray(numbers) + 1, 0).get()

    def product(self, left: "Any", right: "Any") -> "Any":
        """The way through float16 is compiled by NVRTC, with CUDA's headers."""
        left = self.cupy.asarray(left).astype("float16").astype("float32")
        return left.dot(self.cupy.asarray(right)).get()


CHECK = CuPy
