"""The state of an unfinished run, kept beside the model's folder until the model is whole."""

import re
from pathlib import Path
from typing import Any

import torch

from coverslip.core.errors import CoverslipError


class Checkpoint:
    def __init__(self, out: Path, run: str, name: str = "checkpoint") -> None:
        """`run` is a digest of the data, settings and budget. Only the same run may resume."""
        self._out = out.resolve()
        self.folder = self._out.with_name(f"{self._out.name}.unfinished")
        self._file = self.folder / f"{name}.pt"
        self._partial = self.folder / "checkpoint.partial"
        self._run = run

    def part(self, name: str) -> "Checkpoint":
        """For one of the several networks of a run."""
        return Checkpoint(self._out, self._run, "-".join(["checkpoint", *re.findall(r"\w+", name)]))

    def load(self) -> dict[str, Any] | None:
        if not self._file.exists():
            return None
        try:
            stored = torch.load(self._file, map_location="cpu", weights_only=True)
            run = stored["run"]
            state = stored["state"]
        except Exception as error:  # torch names no error for a damaged file
            raise CoverslipError(f"{self._file} is damaged. Delete {self.folder} to start again.") from error
        if run != self._run:
            raise CoverslipError(
                f"{self.folder} holds an unfinished run with other data or options. Repeat that command to "
                "finish it, delete the folder to start again, or give another --out."
            )
        return state

    def save(self, state: dict[str, Any]) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            torch.save({"run": self._run, "state": state}, self._partial)
            self._partial.replace(self._file)
        except (OSError, RuntimeError) as error:
            raise CoverslipError(f"{self.folder} could not be written. Is the disk full? ({error})") from error

    def remove(self) -> None:
        for file in self._partial, *self.folder.glob("checkpoint*.pt"):
            file.unlink(missing_ok=True)
        if self.folder.is_dir() and not any(self.folder.iterdir()):
            self.folder.rmdir()
