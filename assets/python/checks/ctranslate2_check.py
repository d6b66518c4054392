"""Nothing in it multiplies without a model, so a small one scores a text on both devices."""

import tempfile

from harness import Check, NoDevice, answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WORDS = ["<unk>", "<s>", "a", "b", "c", "d", "e", "</s>"]


class CTranslate2(Check):
    def start(self) -> None:
        self.ct = self.load("ctranslate2")
        if self.on_gpu and not self.ct.get_cuda_device_count():
            raise NoDevice

    def weights(self, *shape: int) -> "Any":
        return self.integers(*shape) / 32

    def save_model(self, folder: str) -> None:
        width, specs = 64, self.ct.specs
        spec = specs.TransformerDecoderModelSpec(
            specs.TransformerDecoderSpec(1, 1, with_encoder_attention=False)
        )
        decoder, layer = spec.decoder, spec.decoder.layer[0]
        for table in (decoder.embeddings, decoder.projection):
            table.weight = self.weights(len(WORDS), width) * 4
        for norm in (decoder.layer_norm, layer.self_attention.layer_norm, layer.ffn.layer_norm):
            norm.gamma, norm.beta = self.weights(width) + 1, self.weights(width)
        layer.self_attention.linear[0].weight = self.weights(3 * width, width)
        for linear in (layer.self_attention.linear[1], layer.ffn.linear_0, layer.ffn.linear_1):
            linear.weight = self.weights(width, width)
        spec.register_vocabulary(WORDS)
        spec.validate()
        spec.optimize()
        spec.save(folder)

    def scores(self, folder: str, device: str) -> "tuple[Any, float]":
        self.step = "ctranslate2.Generator"
        generator = self.ct.Generator(folder, device=device, compute_type="float32")
        return self.timed(lambda: self.np.array(generator.score_batch([WORDS[1:]])[0].log_probs))

    def multiply(self) -> "dict[str, Any]":
        self.step = "ctranslate2.specs"
        with tempfile.TemporaryDirectory() as folder:
            self.save_model(folder)
            expected, cpu_ms = self.scores(folder, "cpu")
            got, gpu_ms = self.scores(folder, "cuda" if self.on_gpu else "cpu")
        self.compare(got, expected)
        return {"gpu_ms": gpu_ms, "cpu_ms": cpu_ms}


if __name__ == "__main__":
    answer(CTranslate2)
