"""Waits for a framework's import, and then points it at its CUDA libraries.

Written by cudafit. Every Python start runs this, so it imports nothing new and reads no file.
It is pure ASCII, and runs on Python 3.5 and later.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.dirname(__file__)
_waiting = {name[:-5] for name in os.listdir(FOLDER) if name.endswith(".json")}


def prepare(name: str, origin: str) -> None:
    """Carries out the wiring of the package that starts at `origin`, once. Never raises."""
    if name not in _waiting:
        return
    _waiting.discard(name)
    try:
        from . import wire

        wire.carry_out(os.path.join(FOLDER, name + ".json"), origin)
    except Exception as error:
        if sys.stderr is not None:
            notice = "cudafit: CUDA is not set up for {} ({}). Run cudafit for help.\n"
            sys.stderr.write(notice.format(name, ascii(str(error)).strip("'\"")))


class _Loader:
    """Acts when the module is executed: merely asking whether it exists must load nothing."""

    def __init__(self, spec: "Any") -> None:
        self._spec = spec
        self._loader = spec.loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "Any") -> None:
        self._spec.loader = module.__loader__ = self._loader
        prepare(self._spec.name, self._spec.origin)
        self._loader.exec_module(module)


class _Finder:
    # Other hooks also pass the question on to every finder, this one among them.
    _asking = False

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in _waiting or self._asking:
            return None
        self._asking = True
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec = next((spec for spec in specs if spec is not None), None)  # type: Any
        finally:
            self._asking = False
        if spec is not None and spec.origin and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec)
        return spec


sys.meta_path.insert(0, _Finder())
