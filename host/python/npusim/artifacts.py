"""What a TIDLCompilationProvider leaves in `artifacts_folder` for a TIDLExecutionProvider."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .arrays import Array, save_sample
from .diagnostics import InputError
from .program import AnyPath

FORMAT_VERSION = 1


class Artifacts:
    """The options and calibration frames, in a subfolder that leaves TI's own files alone."""

    def __init__(self, folder: AnyPath) -> None:
        self._options = Path(folder, "npusim/options.json")
        self.samples = Path(folder, "npusim/samples")

    def exist(self) -> bool:
        return self._options.exists() and self.samples.exists()

    def add(self, frame: Sequence[Array], number: int, options: dict[str, Any]) -> None:
        """The first frame replaces the earlier artifacts, and a failure leaves those whole."""
        folder = self.samples.parent
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".npusim-", dir=folder.parent) as beside:
            draft = Path(beside, "draft")
            save_sample(frame, number, draft / self.samples.name)
            if number > 0:
                (sample,) = (draft / self.samples.name).iterdir()
                sample.replace(self.samples / sample.name)
                return
            stored = {"version": FORMAT_VERSION, "options": options}
            (draft / self._options.name).write_text(json.dumps(stored, default=str))
            if folder.exists():
                folder.replace(Path(beside, "earlier"))
            draft.replace(folder)

    def options(self) -> dict[str, Any]:
        try:
            stored = json.loads(self._options.read_bytes())
            if stored["version"] == FORMAT_VERSION:
                return dict(stored["options"])
        except (ValueError, KeyError, TypeError):
            pass
        raise InputError.of(
            "bad-input",
            f"{self._options} is damaged, or from a newer npusim",
            "compile the model again with TIDLCompilationProvider",
        )
