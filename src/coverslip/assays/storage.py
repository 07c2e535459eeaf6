"""Assay files: the built-in ones, a lab's own, and new ones made from a list of classes."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from coverslip.assays.assay import PALETTE, Assay, ObjectClass, Task
from coverslip.assays.tasks import TASKS, check_task
from coverslip.core.errors import CoverslipError, mistakes_by_key
from coverslip.files.settings import read_settings
from coverslip.files.shipped import built_in_assays


def load_assay(assay: Assay | str | Path) -> Assay:
    """Open an assay: one kind of specimen's classes and reporting rules.

    Args:
        assay: A built-in assay's name, or the path of an assay's TOML file.

    Example:
        print(coverslip.load_assay("nasal").class_names)
    """
    if isinstance(assay, Assay):
        return assay
    path = built_in_assays().get(str(assay), Path(assay))
    if not path.is_file():
        names = ", ".join(built_in_assays())
        raise CoverslipError(f'There is no assay "{assay}". Give the path of a TOML file, or one of: {names}.')
    return _suited(read_settings(path, Assay), f"{path} has a mistake")


def assay_for(name: str, classes: Sequence[str], task: Task = "detect") -> Assay:
    """A plain assay that counts `classes` and has no other rule."""
    entries = [ObjectClass(name=c, color=PALETTE[i % len(PALETTE)]) for i, c in enumerate(classes)]
    refusal = "No assay can be made from these labels"
    try:
        assay = Assay(name=name, title=f"{TASKS[task].title}: {name}", task=task, classes=entries)
    except ValidationError as error:
        raise CoverslipError(f"{refusal}. {mistakes_by_key(error)}.") from error
    return _suited(assay, refusal)


def _suited(assay: Assay, refusal: str) -> Assay:
    try:
        check_task(assay)
    except ValueError as error:
        raise CoverslipError(f"{refusal}. {error}.") from error
    return assay


def write_assay(assay: Assay, path: Path) -> None:
    import tomli_w

    heading = "# After a change here, pass this file as --assay to `coverslip analyze` or `coverslip train`.\n"
    path.write_text(heading + tomli_w.dumps(assay.model_dump(exclude_none=True)), encoding="utf-8")
