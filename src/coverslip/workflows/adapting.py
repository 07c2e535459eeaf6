"""`adapt`: from a few of a lab's cases to a model that is set up for its microscope."""

import datetime
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coverslip.cases.layout import is_case
from coverslip.cases.versions import last_version
from coverslip.core.errors import CoverslipError
from coverslip.core.notebook import html_paragraphs, html_table
from coverslip.core.progress import Progress, silent
from coverslip.files.output import output_folder
from coverslip.files.shipped import CARD
from coverslip.inference.adapting.adapter import adapted
from coverslip.inference.adapting.material import LabField
from coverslip.inference.model import Model
from coverslip.inference.object_model import ObjectModel
from coverslip.inference.profiles import write_profiles
from coverslip.inference.storage import MODEL_FILES, check_new_model, load_model
from coverslip.report.study.adaptation import described
from coverslip.workflows import evidence
from coverslip.workflows.analysis import judge_for
from coverslip.workflows.lab_fields import cases_in, lab_fields
from coverslip.workflows.teaching import ADAPTATION

_ONLY_NORMAL = "As a normal case, it would teach the model to miss such cells. Leave it out."


@dataclass(frozen=True, repr=False)
class Adaptation:
    model: Model
    rows: list[dict[str, str]]  # each with "what", and its "old" and "new" figures
    changes: list[str]
    cautions: list[str]
    no_longer_assessed: list[str]
    unreadable: int  # photographs

    def __repr__(self) -> str:
        return f"Adaptation({self.model.card.name!r}: {' '.join(self.changes + self.cautions)})"

    @property
    def table(self) -> list[list[str]]:
        return [["", "old", "new"], *([row["what"], row["old"], row["new"]] for row in self.rows)]

    def _repr_html_(self) -> str:
        return html_table(self.table) + html_paragraphs(self.changes + self.cautions)


def adapt(
    cases: str | Path | Sequence[str | Path],
    model: Model | str | Path,
    out: str | Path,
    *,
    normal: bool = False,
    scale: float | None = None,
    mpp: float | None = None,
    progress: Progress = silent,
) -> Adaptation:
    """Set a model up for a lab's microscope, in seconds and without training, and write it to the folder `out`.

    Args:
        cases: One or more: folders of photographs, slides, or reports' folders, whose corrections it learns from.
        model: A bundled model's name, a model's folder, or a loaded model. It must be one that finds cells.
        out: The new model's folder.
        normal: Whether all the cases are known to be normal. The threshold for a flag is then set from them.
        scale: The lab's pixels per pixel of the model's training images. By default it is measured.
        mpp: The lab's microns per pixel, in place of `scale`.
        progress: Called with a stage's name, the fraction done and a remark.

    Example:
        adaptation = coverslip.adapt(["cases/0501", "cases/0502"], "pap", "our-pap", normal=True)
        result = coverslip.analyze("cases/0533", adaptation.model)
    """
    out = Path(out)
    old = _adaptable(load_model(model))
    check_new_model(out)
    judge = judge_for(old, None, None, scale, mpp, None, False)
    given = [cases] if isinstance(cases, str | Path) else cases
    paths = list({path.resolve(): path for case in given for path in cases_in(Path(case))}.values())
    if not paths:
        raise CoverslipError("Give at least one case from this microscope.")
    fields = lab_fields(paths, judge)
    if normal:
        _require_normal(fields, old.assay.flagged, paths)

    outcome = adapted(old, fields, judge.options, normal, progress)
    named = {"name": out.resolve().name, "created": datetime.date.today().isoformat(), "format": 2}
    card = outcome.new.card.model_copy(update=named)
    lost = evidence.assessed(old.card).without(evidence.assessed(card)).listed(old.card)
    unreadable = len(fields) - len(outcome.before)
    account: dict[str, Any] = described(outcome, lost, unreadable)
    with output_folder(out) as folder:
        for name in MODEL_FILES:
            if (old.folder / name).exists():
                shutil.copyfile(old.folder / name, folder / name)
        (folder / CARD).write_text(card.model_dump_json(indent=1), encoding="utf-8")
        (folder / ADAPTATION).write_text(json.dumps(account, indent=1))
        write_profiles(outcome.new.profiles, folder)
    return Adaptation(load_model(out), unreadable=unreadable, **account)


def _adaptable(model: Model) -> ObjectModel:
    if not isinstance(model, ObjectModel):
        raise CoverslipError(
            f'The model "{model.card.name}" finds no cells, and only one that does can be adapted. '
            "Review some of your own cases, and teach it with `coverslip train --from`."
        )
    return model


def _require_normal(fields: Sequence[LabField], flagged: Sequence[str], paths: Sequence[Path]) -> None:
    if not flagged:
        raise CoverslipError("--normal sets the threshold for a flag, and this model flags nothing. Leave it out.")
    for field in fields:
        if field.answers and (field.answers.are(flagged) & field.answers.counted).any():
            raise CoverslipError(f"A reviewer has marked an abnormal cell in {paths[field.case]}. {_ONLY_NORMAL}")
    for path in filter(is_case, paths):
        signed = last_version(path)
        chosen = signed.result.summary.chosen if signed else []
        if chosen and not (chosen[0].clear or chosen[0].free_text):
            raise CoverslipError(f"{path} was signed as “{chosen[0].text}”. {_ONLY_NORMAL}")
