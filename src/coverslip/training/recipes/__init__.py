"""The registry of recipes. It can be listed without torch, which a recipe's own module imports."""

from __future__ import annotations

import importlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from coverslip.core.errors import CoverslipError

if TYPE_CHECKING:
    from coverslip.training.recipes.base import Recipe


@dataclass(frozen=True)
class Entry:
    task: str
    summary: str
    module: str  # in this package; it defines RECIPE


RECIPES = {"centers": Entry("detect", "A small anchor-free detector that trains in minutes on a CPU.", "centers")}


def recipe_name(name: str | None, task: str) -> str:
    """Check that `name` is a recipe for `task`. The default is the task's first."""
    fitting = [key for key, entry in RECIPES.items() if entry.task == task]
    if not fitting:
        raise CoverslipError(f'No recipe trains the task "{task}". Use an assay whose task is "detect".')
    if name is not None and name not in fitting:
        raise CoverslipError(f'There is no recipe "{name}" for the task "{task}". Use: {", ".join(fitting)}.')
    return name or fitting[0]


def load_recipe(name: str) -> type[Recipe]:
    return importlib.import_module(f"{__name__}.{RECIPES[name].module}").RECIPE
