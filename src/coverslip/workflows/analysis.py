"""`analyze`: from one specimen's photographs or its slide to a result."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.storage import load_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.notes import NoteCode
from coverslip.core.progress import Progress, silent
from coverslip.files.parallel import each
from coverslip.files.reading import printable
from coverslip.images.case import Case
from coverslip.images.given import Given, case_from
from coverslip.images.photo import plain_slide
from coverslip.images.preview import MOST_FIELDS
from coverslip.images.slide import Slide, open_slide
from coverslip.images.sources import FileSource
from coverslip.images.synthetic import FILE_PREFIX
from coverslip.images.video import is_video
from coverslip.inference.case_notes import notes_on
from coverslip.inference.judging import Judge, Judged
from coverslip.inference.model import Model
from coverslip.inference.no_model import NoModel
from coverslip.inference.options import Options
from coverslip.inference.pipeline import analyse_fields
from coverslip.inference.proof import map_rules_for, rules_for
from coverslip.inference.slides.scanner import Scanner
from coverslip.inference.storage import load_model
from coverslip.inference.tasks import TASKS, scanner_for
from coverslip.language.lab import Lab, load_lab
from coverslip.report.analysis import Analysis
from coverslip.workflows.maps import map_model, with_regions


def analyze(
    case: Given,
    model: Model | str | Path | None,
    *,
    min_score: float | None = None,
    scale: float | None = None,
    mpp: float | None = None,
    info: Mapping[str, str] | None = None,
    assay: Assay | str | Path | None = None,
    grouping: str | None = None,
    regions: Model | str | Path | None = None,
    keep_unfit: bool = False,
    subfolders: bool = False,
    lab: Lab | str | Path | None = None,
    language: str | Path | None = None,
    progress: Progress = silent,
) -> Analysis:
    """Count the cells of one specimen, or classify its fields. Nothing is written until the result's `save`.

    Args:
        case: A folder of photographs, one photograph, a video or a slide. Or an RGB array, a PIL image, or a list
            of arrays, images and paths.
        model: A bundled model's name, a model's folder, or a loaded model. With None and an `assay`, nothing is
            found, and the case is ready to be labelled in review.
        min_score: Count from this score, in place of the model's thresholds.
        scale: The images' pixels per pixel of the model's training images.
        mpp: Microns per pixel, in place of `scale`.
        info: Printed in the report. Its key "case" replaces the folder's name as the identifier.
        assay: Other reporting rules than the model's, with the same classes.
        grouping: Another of the groupings that a screening assay can flag by.
        regions: A model that maps regions, such as "tumour". Its map, its areas and the findings per mm² of them are
            added to the report. By default the assay's, if it names one; "none" leaves that out.
        keep_unfit: Count dark, blurred and foreign fields too.
        subfolders: Whether all subfolders are of one specimen.
        lab: The lab's file, with its letterhead.
        language: Replaces the one in the lab's file.
        progress: Called with a stage's name, the fraction done and a remark.

    Example:
        result = coverslip.analyze("cases/0417", "nasal", info={"patient_id": "0417"})
        result.counts["eosinophil"]
        result.save("reports/0417")
    """
    lab = load_lab(lab, language)
    opened = case_from(case, subfolders)
    judge = judge_for(model, assay, grouping, scale, mpp, min_score, keep_unfit, regions)
    return of_case(opened, judge, info or {}, progress).under(lab)


def of_case(case: Case, judge: Judge, info: Mapping[str, str], progress: Progress) -> Analysis:
    if not (slide := slide_of(case, judge)):
        return of_photographs(case, judge, info, progress)
    scanner = scanner_for(slide, judge, progress)
    return of_slide(case, scanner, each(scanner.read, scanner.pieces(), "Analysing", progress), info)


def slide_of(case: Case, judge: Judge) -> Slide | None:
    """A case's scan, or its one plain image if that spans many fields at the given scale."""
    if case.slide:
        return open_slide(case.slide)
    if not (len(case.photographs) == 1 and judge.model and judge.options.scale):
        return None
    [source] = case.photographs
    if not isinstance(source, FileSource) or is_video(source.path):
        return None
    trained = judge.model.card.preprocessing
    header, *others = source.headers()
    if others or (trained.scale_of_field(header.width, header.height) / judge.options.scale) ** 2 <= MOST_FIELDS:
        return None
    return plain_slide(source.path)


def of_photographs(case: Case, judge: Judge, info: Mapping[str, str], progress: Progress) -> Analysis:
    judged = analyse_fields(case.photographs, judge, progress)
    fields = judged.fields
    if all(field.status == "unreadable" for field in fields):
        what = "field" if fields[0].is_of_video else "photograph"
        raise CoverslipError(f"No {what} of {case.name} could be read. {fields[0].name}: {fields[0].error}")
    return concluded(case, judged, info)


def of_slide(case: Case, scanner: Scanner, readings: Iterable[Any], info: Mapping[str, str]) -> Analysis:
    slide = scanner.survey.slide
    judged = scanner.fields(readings)
    fields = judged.fields
    if all(field.status == "unreadable" for field in fields):
        raise CoverslipError(f"No part of {slide.path} could be read. {fields[0].error}")
    return replace(concluded(case, judged, info), scan=scanner.scan, slide=slide)


def concluded(case: Case, judged: Judged, info: Mapping[str, str]) -> Analysis:
    judge = judged.judge
    fields = judged.fields
    card = judge.model.card if judge.model else None
    rules = rules_for(judge.assay, card)
    if judge.options.min_score is not None:  # the card measured them at its own threshold
        rules = rules.model_copy(update={"false_flags_per_field": None})
    if judge.regions:
        rules = rules.model_copy(update={"map": map_rules_for(judge.regions.assay, judge.regions.card)})
    elif TASKS[judge.assay.task].maps:
        rules = rules.model_copy(update={"map": map_rules_for(judge.assay, card)})
    classes = fields[0].objects.classes
    details = {printable(str(key)): printable(str(value)) for key, value in info.items()}
    notes = case.notes + notes_on(judged, TASKS[judge.assay.task].measures or bool(judge.assay.sizes))
    synthetic = all(field.file.startswith(FILE_PREFIX) for field in fields)
    if synthetic:  # its own warning says all: drawn fields are like no real specimen
        notes = [note for note in notes if note.code is not NoteCode.KEPT_UNFIT]
    return Analysis(
        case=details.pop("case", "") or case.name,
        date=datetime.date.today().isoformat(),
        assay_name=judge.assay.name,
        classes=classes + rules.labels[len(classes) :],
        model_name=card.name if card else "none",
        model_sha256=judge.model.checksum if judge.model else "",
        fields=fields,
        summary=rules.summary(fields, notes=notes),
        info=details,
        notes=notes,
        synthetic=synthetic,
        rules=rules,
        source=case.slide or case.folder,
        model_terms=card.data.terms if card else "",
        options={key: getattr(judge.options, key) for key in ("scale", "mpp", "min_score", "keep_unfit", "rescales")},
    )


def judge_for(
    model: Model | str | Path | None,
    assay: Assay | str | Path | None,
    grouping: str | None,
    scale: float | None,
    mpp: float | None,
    min_score: float | None,
    keep_unfit: bool,
    regions: Model | str | Path | None = None,
) -> Judge:
    if min_score is not None and not 0 <= min_score <= 1:
        raise CoverslipError("--min-score must be between 0 and 1.")
    if model is None:
        if assay is None:
            raise CoverslipError("Give a model, or an assay to label the photographs by.")
        rules = with_regions(load_assay(assay), regions)
        task = TASKS[rules.task]
        return Judge(NoModel(rules, task.undecided, task.maps), Options(rules, mpp=mpp), map_model(rules))
    model = load_model(model)
    own = model.assay
    rules = with_regions(own if assay is None else load_assay(assay), regions)
    if set(rules.class_names) != set(own.class_names) or not isinstance(model, TASKS[rules.task].model):
        raise CoverslipError(
            f'The assay "{rules.name}" must have the model\'s task, {own.task}, and exactly its classes: '
            f"{', '.join(own.class_names)}."
        )
    rescales = scale is None and model.rescales(rules, mpp)
    scale = model.scale_for(scale, mpp, measures=TASKS[own.task].measures or bool(rules.sizes or rules.regions))
    if grouping:
        rules = rules.screened_by(grouping)
    return Judge(model, Options(rules, scale, mpp, min_score, keep_unfit, rescales), map_model(rules))
