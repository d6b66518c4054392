"""Takes the place of PyTorch, as far as stage 5 goes. DOUBLE_FAULT is "torch:<kind>".

It convolves as an RTX card may: 3x3 with a stride of 1 by Winograd's F(4x4, 3x3), in TF32.
"""

import atexit
import os
import sys
from types import SimpleNamespace

import numpy as np

FAULT = os.environ.get("DOUBLE_FAULT", "").removeprefix("torch:")
MESSAGES = {
    "memory": "CUDA out of memory. Tried to allocate 2.00 MiB",
    "library": "libcublas.so.12: cannot open shared object file: No such file or directory",
    "toolchain": "CUDA error: the provided PTX was compiled with an unsupported toolchain.",
    "internal": "INTERNAL ASSERT FAILED",
}
POINTS = np.array([0, 1, -1, 2, -2])
float32 = "float32"


def shut_down():
    open(os.environ["DOUBLE_WITNESS"], "w").close()
    os.abort()


if FAULT == "shutdown":
    atexit.register(shut_down)
    os._exit = lambda status: shut_down()
if FAULT == "import":
    raise ImportError("cannot import name 'TypeIs' from 'typing_extensions'")


class Tensor(np.ndarray):
    def to(self, device="cpu"):
        return self

    cpu = numpy = to


def tensor(numbers, dtype=float32):
    return np.array(numbers, dtype).view(Tensor)


def tf32(array):
    return ((array.astype(float32).view("uint32") + 0x1000) & 0xFFFFE000).view(float32)


def relu(numbers):
    """As in PyTorch, this is a kernel of its own, while cuBLAS and cuDNN compute the others."""
    if FAULT == "no-kernel":
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
    return tensor(numbers if FAULT == "idle" else np.maximum(numbers, 0))


def matmul(left, right):
    if FAULT in MESSAGES:
        raise RuntimeError(MESSAGES[FAULT])
    if FAULT == "crash":
        os.abort()
    result = tf32(left) @ tf32(right)
    result[-1, -1] += FAULT == "wrong"
    return tensor(result)


def evaluation(degree):
    """Of a polynomial at POINTS and at infinity."""
    return np.vstack([np.vander(POINTS, degree, increasing=True), np.eye(degree)[-1]])


def winograd(image, kernel):
    scale = np.array([1 / 4, -1 / 6, -1 / 6, 1 / 24, 1 / 24, 1])[:, None]
    into, weights = np.linalg.inv(evaluation(6)).T / scale, evaluation(3) * scale
    height, width = (size - 2 for size in image.shape[2:])
    padded = np.pad(image[0], ((0, 0), (0, 4), (0, 4)))
    output = np.zeros((len(kernel), height + 4, width + 4))
    for y in range(0, height, 4):
        for x in range(0, width, 4):
            tile = tf32(into @ padded[:, y : y + 6, x : x + 6] @ into.T)
            products = (tf32(weights @ kernel @ weights.T) * tile).sum(1)
            output[:, y : y + 4, x : x + 4] = evaluation(4).T @ products @ evaluation(4)
    return output[None, :, :height, :width]


def direct(image, kernel, stride=1):
    windows = np.lib.stride_tricks.sliding_window_view(image, kernel.shape[2:], (2, 3))
    return np.einsum("ncyxij,kcij->nkyx", tf32(windows[:, :, ::stride, ::stride]), tf32(kernel))


def conv2d(image, kernel, stride=1):
    image, kernel = np.asarray(image), np.asarray(kernel)
    is_taken = stride == 1 and kernel.shape[2:] == (3, 3)
    return tensor(winograd(image, kernel) if is_taken else direct(image, kernel, stride))


from_numpy = tensor
cuda = SimpleNamespace(is_available=lambda: True)
nn = SimpleNamespace(functional=SimpleNamespace(conv2d=conv2d))
if FAULT == "renamed":
    del sys.modules[__name__].matmul
