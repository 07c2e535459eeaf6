"""A new result takes the place of a reviewed one, with the corrections that were carried over to it.

It is first written whole into the case's `.mended`. Once that has its plan, any later run can finish the move, so
one that is killed halfway loses nothing.
"""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from coverslip.cases.layout import BATCH, LOCK, MENDED, RESULT, SOURCE
from coverslip.cases.log import hand_over
from coverslip.cases.migration import SLIDE_LINK
from coverslip.core.errors import CoverslipError
from coverslip.files.locks import locked
from coverslip.files.output import output_folder, replacing, sha256, written_files
from coverslip.files.reading import read_json

_PLAN = "plan.json"
_KEPT = {SOURCE, SLIDE_LINK, BATCH}  # these say where the case came from


@dataclass(frozen=True)
class Plan:
    corrections: dict[str, Any]  # all that the new result has, by their keys
    seen: list[str]
    moves: dict[str, str]  # of photographs, within the case's folder


def succeed(folder: Path, plan: Plan) -> None:
    """Call under the folder's lock, with the new result in its `.mended`. After a refusal, nothing has changed."""
    try:
        with replacing(folder / MENDED / _PLAN) as scratch:
            scratch.write_text(json.dumps(asdict(plan)))
        _replace_files(folder)
    except (CoverslipError, OSError):
        clear_away(folder)
        raise
    _follow(folder, plan)


def finish_succession(folder: Path) -> None:
    """Waits for one that is under way, and completes one that was stopped."""
    plan = folder / MENDED / _PLAN
    if not plan.exists():
        return
    with locked(folder / LOCK):
        if plan.exists():
            _replace_files(folder)
            _follow(folder, Plan(**read_json(plan)))


def clear_away(folder: Path) -> None:
    (folder / MENDED / _PLAN).unlink(missing_ok=True)
    shutil.rmtree(folder / MENDED, ignore_errors=True)


def _replace_files(folder: Path) -> None:
    with output_folder(folder, replaces=tuple(written_files(folder).keys() - _KEPT)) as scratch:
        for name in written_files(folder / MENDED).keys() - _KEPT:
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / MENDED / name, scratch / name)


def _follow(folder: Path, plan: Plan) -> None:
    """Each step may have been done before."""
    hand_over(folder, sha256(folder / RESULT), plan.corrections, plan.seen)
    for old, new in plan.moves.items():
        source = folder / old
        target = folder / new
        is_inside = all(path.resolve().is_relative_to(folder.resolve()) for path in (source, target))
        if is_inside and source.exists() and not target.exists():
            target.parent.mkdir(exist_ok=True)
            source.rename(target)
    clear_away(folder)
