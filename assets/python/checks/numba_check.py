"""numba-cuda compiles a kernel with NVVM and runs it. Its simulator does not count as a GPU."""

from harness import Check, NoDevice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TILE = 16
# Numba looks for it among a kernel's globals.
cuda = None  # type: Any


def multiply(left: "Any", right: "Any", out: "Any") -> None:
    row, column = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        total = 0.0
        for step in range(left.shape[1]):
            total += left[row, step] * right[step, column]
        out[row, column] = total


class Numba(Check):
    def start(self) -> None:
        global cuda
        cuda = self.load("numba.cuda")
        is_simulated = self.load("numba").config.ENABLE_CUDASIM
        self.begin("numba.cuda.is_available")
        if self.on_gpu and is_simulated or not cuda.is_available():
            raise NoDevice
        self.kernel = cuda.jit(multiply)

    def run_own_kernel(self) -> None:
        """The product is one."""

    def product(self, left: "Any", right: "Any") -> "Any":
        out, tiles = cuda.device_array_like(left), -(-len(left) // TILE)
        self.kernel[(tiles, tiles), (TILE, TILE)](cuda.to_device(left), cuda.to_device(right), out)
        return out.copy_to_host()


CHECK = Numba
