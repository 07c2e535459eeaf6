"""Opens the ONNX graphs in a model's folder."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from coverslip.core.errors import CoverslipError

if TYPE_CHECKING:
    from coverslip.inference.runtime import OnnxNetwork


def open_graph(folder: Path, name: str, sha256: str) -> OnnxNetwork:
    """`sha256` is the file's checksum, from the card."""
    from coverslip.inference.runtime import OnnxNetwork

    try:
        graph = (folder / name).read_bytes()
    except OSError as error:
        raise damaged_model(folder, f"{name}: {error.strerror}") from error
    if hashlib.sha256(graph).hexdigest() != sha256:
        raise damaged_model(folder, f"{name} does not have the checksum in its card")
    try:
        return OnnxNetwork(graph)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise damaged_model(folder, f"ONNX Runtime cannot load {name}") from error


def damaged_model(folder: Path, cause: str) -> CoverslipError:
    return CoverslipError(f"The model {folder} is damaged: {cause}. Copy the whole folder again, or train it again.")
