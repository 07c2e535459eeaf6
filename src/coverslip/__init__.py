"""Find, type and count cells in microscope photographs, and write a report for a clinician."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coverslip.assays.storage import load_assay
    from coverslip.core.errors import CoverslipError
    from coverslip.core.findings import Findings
    from coverslip.core.result import Result
    from coverslip.datasets.reading import read_dataset
    from coverslip.inference.model import Model
    from coverslip.inference.storage import load_model
    from coverslip.review.serving import serve
    from coverslip.workflows.adapting import adapt
    from coverslip.workflows.analysis import analyze
    from coverslip.workflows.batching import batch
    from coverslip.workflows.catalogue import catalogue
    from coverslip.workflows.checking import check
    from coverslip.workflows.comparison import compare
    from coverslip.workflows.conversion import convert
    from coverslip.workflows.demonstration import demo
    from coverslip.workflows.evaluation import evaluate
    from coverslip.workflows.exporting import export
    from coverslip.workflows.loading import load_result
    from coverslip.workflows.training import train

__version__ = "0.3.0"

__all__ = [
    "CoverslipError",
    "Findings",
    "Model",
    "Result",
    "adapt",
    "analyze",
    "batch",
    "catalogue",
    "check",
    "compare",
    "convert",
    "demo",
    "evaluate",
    "export",
    "load_assay",
    "load_model",
    "load_result",
    "read_dataset",
    "serve",
    "train",
]

# Each name is imported on first use, so that a command loads only what it needs.
_HOMES = {
    "CoverslipError": "core.errors",
    "Findings": "core.findings",
    "Model": "inference.model",
    "Result": "core.result",
    "adapt": "workflows.adapting",
    "analyze": "workflows.analysis",
    "batch": "workflows.batching",
    "catalogue": "workflows.catalogue",
    "check": "workflows.checking",
    "compare": "workflows.comparison",
    "convert": "workflows.conversion",
    "demo": "workflows.demonstration",
    "evaluate": "workflows.evaluation",
    "export": "workflows.exporting",
    "load_assay": "assays.storage",
    "load_model": "inference.storage",
    "load_result": "workflows.loading",
    "read_dataset": "datasets.reading",
    "serve": "review.serving",
    "train": "workflows.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'coverslip' has no attribute {name!r}")
    return getattr(importlib.import_module(f"coverslip.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
