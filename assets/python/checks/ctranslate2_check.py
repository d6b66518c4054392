"""Nothing in it multiplies without a model, so a small one scores a text on both devices.

A translator is the one kind of model that every release has.
"""

import os
import tempfile

from harness import Check, NoDevice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WORDS = ["<unk>", "<s>", "a", "b", "c", "d", "e", "</s>"]
WIDTH = 64


class CTranslate2(Check):
    def start(self) -> None:
        self.ct = self.load("ctranslate2")
        self.begin("ctranslate2.get_cuda_device_count")
        count = getattr(self.ct, "get_cuda_device_count", None)  # From 2.2.
        if self.on_gpu and count and not count():
            raise NoDevice

    def weights(self, *shape: int) -> "Any":
        return self.array(self.problems.integers(*shape)) / 32

    def fill(self, side: "Any", attentions: "list[tuple[Any, tuple[int, ...]]]") -> None:
        """Each attention comes with the number of projections in each of its matrices."""
        embeddings = side.embeddings[0] if isinstance(side.embeddings, list) else side.embeddings
        embeddings.weight = self.weights(len(WORDS), WIDTH) * 4
        feed = side.layer[0].ffn
        for part in [side, feed] + [attention for attention, _ in attentions]:
            part.layer_norm.gamma = self.weights(WIDTH) + 1
            part.layer_norm.beta = self.weights(WIDTH)
        linears = [pair for part, counts in attentions for pair in zip(part.linear, counts)]
        for linear, count in linears + [(feed.linear_0, 1), (feed.linear_1, 1)]:
            linear.weight = self.weights(count * WIDTH, WIDTH)

    def save_model(self, folder: str) -> None:
        kind = self.ct.specs.TransformerSpec
        spec = getattr(kind, "from_config", kind)(1, 2)
        reading, writing = spec.encoder.layer[0], spec.decoder.layer[0]
        self.fill(spec.encoder, [(reading.self_attention, (3, 1))])
        self.fill(spec.decoder, [(writing.self_attention, (3, 1)), (writing.attention, (1, 2, 1))])
        spec.decoder.projection.weight = self.weights(len(WORDS), WIDTH) * 4
        if hasattr(spec, "register_source_vocabulary"):
            spec.register_source_vocabulary(WORDS)
            spec.register_target_vocabulary(WORDS)
        else:
            spec.register_vocabulary("source", WORDS)
            spec.register_vocabulary("target", WORDS)
        spec.validate()
        spec.optimize()
        spec.save(folder)

    def scores(self, translator: "Any") -> "list[float]":
        text = [WORDS[2:7]]
        if not hasattr(translator, "score_batch"):  # Before 2.3.
            options = {"beam_size": 1, "max_decoding_length": 1, "return_scores": True}
            return [translator.translate_batch(text, **options)[0][0]["score"]]
        result = translator.score_batch(text, text)[0]
        return list(getattr(result, "log_probs", result))

    def run_own_kernel(self) -> None:
        """The model's layer norms and softmax are its own."""

    def multiply(self) -> "dict[str, Any]":
        self.begin("ctranslate2.specs")
        with tempfile.TemporaryDirectory(dir=".") as full_path:
            # The temporary folder's full path may hold a name that old releases cannot open.
            folder = os.path.basename(full_path)
            self.save_model(folder)
            self.begin("ctranslate2.Translator")
            self.cpu = self.ct.Translator(folder, device="cpu")
            self.gpu = self.ct.Translator(folder, device="cuda" if self.on_gpu else "cpu")
        expected, cpu_ms = self.timed(lambda: self.scores(self.cpu))
        got, gpu_ms = self.timed(lambda: self.scores(self.gpu))
        self.compare(got, expected)
        return {"gpu_ms": gpu_ms, "cpu_ms": cpu_ms}


CHECK = CTranslate2
