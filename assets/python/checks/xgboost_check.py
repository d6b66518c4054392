"""XGBoost multiplies no matrices, so it grows a tree that must give its labels back.

Without a GPU it only warns and trains on the CPU, so it is asked which device it used.
"""

import json

from harness import Check, NoDevice
from problems import Array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KINDS = 8


class XGBoost(Check):
    def start(self) -> None:
        self.xgboost = self.load("xgboost")

    def run_own_kernel(self) -> None:
        """A tree is grown by nothing else."""

    def multiply(self) -> "dict[str, Any]":
        self.begin("xgboost.train")
        rows, labels = self.request["size"], self.problems.integers(KINDS).numbers
        expected = [labels[row % KINDS] for row in range(rows)]
        features = self.array(Array((rows, 1), [row % KINDS for row in range(rows)]))
        data = self.xgboost.DMatrix(features, label=expected)
        settings = {"eta": 1, "lambda": 0, "max_depth": KINDS, "tree_method": "hist"}
        # Before 2.0 the method named the device.
        is_old = self.xgboost.__version__.startswith(("0.", "1."))
        if self.on_gpu:
            settings.update({"tree_method": "gpu_hist"} if is_old else {"device": "cuda"})
        model, gpu_ms = self.timed(lambda: self.xgboost.train(settings, data, 1))
        used = json.loads(model.save_config())["learner"]["generic_param"]
        if self.on_gpu and (used.get("device") == "cpu" or used.get("gpu_id") == "-1"):
            raise NoDevice
        self.compare(model.predict(data), expected)
        return {"gpu_ms": gpu_ms, "cpu_ms": self.request["cpu_ms"]}


CHECK = XGBoost
