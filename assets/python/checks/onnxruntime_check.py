"""It lists the CUDA provider even where that cannot load, so only a real model proves anything."""

from harness import Check, NoDevice
from problems import STRIDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def field(number: int, content: bytes) -> bytes:
    """One length-delimited protobuf field. All of ours are shorter than 128 bytes."""
    return bytes([number << 3 | 2, len(content)]) + content


def model(operator: str, inputs: "list[str]") -> bytes:
    """`y = operator(*inputs)` on float tensors of any shape, by the field numbers of onnx.proto."""
    of_floats = field(2, field(1, b"\x08\x01"))
    names = [name.encode() for name in inputs]
    node = b"".join(field(1, name) for name in names) + field(2, b"y") + field(4, operator.encode())
    if operator == "Conv":
        # An attribute with two integers, and the type INTS.
        node += field(5, field(1, b"strides") + bytes([0x40, STRIDE] * 2) + b"\xa0\x01\x07")
    graph = field(1, node) + field(2, b"check")
    for number, name in [(11, name) for name in names] + [(12, b"y")]:
        graph += field(number, field(1, name) + of_floats)
    ir_version_6, opset_11 = b"\x08\x06", field(8, b"\x10\x0b")
    return ir_version_6 + field(7, graph) + opset_11


class OnnxRuntime(Check):
    def start(self) -> None:
        self.ort = self.load("onnxruntime")
        self.begin("onnxruntime.get_available_providers")
        self.provider = "CUDAExecutionProvider" if self.on_gpu else "CPUExecutionProvider"
        if self.provider not in self.ort.get_available_providers():
            raise NoDevice
        self.sessions = {}  # type: dict[str, Any]

    def open(self, graph: bytes) -> "Any":
        options = self.ort.SessionOptions()
        if not hasattr(options, "add_session_config_entry"):
            # Before 1.5. The first releases take their providers only afterwards.
            session = self.ort.InferenceSession(graph, options)
            session.set_providers([self.provider])
        else:
            if self.on_gpu:
                options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
            session = self.ort.InferenceSession(graph, options, providers=[self.provider])
        session.disable_fallback()
        if session.get_providers()[0] != self.provider:
            raise NoDevice
        return session

    def run(self, operator: str, *arrays: "Any") -> "Any":
        inputs = ["a", "b"][: len(arrays)]
        if operator not in self.sessions:
            self.sessions[operator] = self.open(model(operator, inputs))
        return self.sessions[operator].run(None, dict(zip(inputs, arrays)))[0]

    def rectified(self, numbers: "Any") -> "Any":
        return self.run("Relu", self.run("Add", numbers, numbers * 0 + 1))

    def product(self, left: "Any", right: "Any") -> "Any":
        return self.run("MatMul", left, right)

    def convolution(self, image: "Any", kernel: "Any") -> "Any":
        return self.run("Conv", image, kernel)


CHECK = OnnxRuntime
