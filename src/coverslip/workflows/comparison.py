"""`compare`: several recipes or settings on one split, with one budget."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.storage import load_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.datasets.checks import checked
from coverslip.datasets.dataset import Dataset, Problem, Sample
from coverslip.datasets.regions import by_region
from coverslip.datasets.splits import in_folds, scorable, with_splits
from coverslip.files.output import check_destination
from coverslip.inference.model import Model
from coverslip.inference.storage import load_model
from coverslip.metrics.differences import can_tell, compared
from coverslip.report.study.comparison import FILES, Entrant, write_comparison
from coverslip.training.job import Job
from coverslip.training.queue import fit_all
from coverslip.workflows import preparation
from coverslip.workflows.scoring import Scores, answer, photo_of, score

_TIMED_FIELDS = 5
_MOST_RUNS = 1000


@dataclass(frozen=True, eq=False)
class Comparison:
    rows: list[dict[str, Any]]  # one for each entry that trained, as in comparison.csv
    failed: dict[str, str]  # why each other one did not
    problems: list[Problem]
    page: Path
    telling: bool  # whether enough patients were scored to call any entry worse


def compare(
    dataset: str | Path,
    entries: Sequence[str],
    out: str | Path,
    assay: Assay | str | Path | None = None,
    *,
    minutes: float | None = None,
    epochs: int | None = None,
    seeds: int = 1,
    folds: int | None = None,
    by_image: bool = False,
    jobs: int = 1,
    grouping: str | None = None,
    format: str | None = None,
    progress: Progress = silent,
) -> Comparison:
    """Train each of `entries`, written `RECIPE[:KEY=VALUE,...]`, and write a page and a table to the folder `out`.

    They are scored on the test split, or with `folds` on each fold of the other images in turn. `by_image`
    disregards patients, to show how much that flatters. The same call goes on after an interruption.
    """
    out, parsed = Path(out), {entry: _parsed(entry) for entry in entries}
    preparation.check_budget(minutes, epochs, 0, None)
    _check_counts(len(parsed), seeds, folds, jobs)
    given = None if assay is None else load_assay(assay)
    [source] = preparation.read_sources(dataset, format, given)
    name = source.root.resolve().name
    chosen = preparation.assay_to_learn([source], given, name, next(iter(parsed.values()))[0], grouping)
    recipes = {entry: preparation.recipe_and_settings(chosen, *parts) for entry, parts in parsed.items()}
    check_destination(out, FILES)
    if out.resolve().is_relative_to(source.root.resolve()):
        raise CoverslipError(f"{out} lies inside the dataset. Give another --out.")

    labelled = checked(source.under(chosen), progress)
    if by_image:
        labelled = replace(labelled, samples=[replace(sample, group=None) for sample in labelled.samples])
    splits = in_folds(labelled, folds) if folds else [with_splits(labelled, 0)]
    tested = [_tested(split, chosen) for split in splits]

    def job(entry: str, seed: int, split: Dataset) -> Job:
        recipe, settings = recipes[entry]
        choices = {"recipe": recipe, "settings": settings, "minutes": minutes, "epochs": epochs, "seed": seed}
        made = preparation.job_for(split, chosen, {"datasets": [name]}, None, out=out, mpp=None, began=0, **choices)
        return replace(made, out=out / "models" / f"{recipe}-{made.digest()[:10]}")  # changed options train anew

    plan = {entry: [[job(entry, seed, split) for split in splits] for seed in range(seeds)] for entry in recipes}
    errors = fit_all([run for by_seed in plan.values() for runs in by_seed for run in runs], jobs, progress)
    failed = {e: errors[r.out] for e, by_seed in plan.items() for runs in by_seed for r in runs if r.out in errors}
    if len(failed) == len(plan):
        raise CoverslipError(next(iter(failed.values())))

    scored = {
        e: [_scored(runs, tested, progress) for runs in by_seed] for e, by_seed in plan.items() if e not in failed
    }
    samples = [sample for part in tested for sample in part]
    groups = [sample.group for sample in samples]
    figures = compared({e: [s.headline for s in by_seed] for e, by_seed in scored.items()}, groups)
    entrants = [_entrant(entry, plan[entry], scored[entry][0], figures[entry]) for entry in scored]
    protocol = {"dataset": name, "seeds": seeds, "folds": folds, "by_image": by_image, "jobs": jobs}
    protocol |= {"minutes": next(iter(plan.values()))[0][0].minutes, "epochs": epochs}
    protocol["telling"] = telling = can_tell(groups)
    rows, page = write_comparison(entrants, failed, samples, chosen, protocol, out)
    return Comparison(rows, failed, labelled.problems, page, telling)


def _parsed(entry: str) -> tuple[str, dict[str, str]]:
    recipe, _, listed = entry.partition(":")
    settings = {}
    for pair in filter(None, re.split(r",(?=\s*\w+\s*=)", listed)):  # other commas are within a list
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals) or key in settings:
            raise CoverslipError(f'Write an entry as RECIPE:KEY=VALUE,KEY=VALUE with each key once, not as "{entry}".')
        settings[key] = value
    return recipe.strip(), settings


def _check_counts(entries: int, seeds: int, folds: int | None, jobs: int) -> None:
    if not entries:
        raise CoverslipError("Name at least one recipe to compare. `coverslip list` shows them.")
    for option, value, least in ("--seeds", seeds, 1), ("--folds", folds, 2), ("--jobs", jobs, 1):
        if value is not None and value < least:
            raise CoverslipError(f"{option} must be {least} or more.")
    if entries * seeds * (folds or 1) > _MOST_RUNS:
        raise CoverslipError(f"That is over the limit of {_MOST_RUNS} runs. Give fewer entries, seeds or folds.")


def _tested(split: Dataset, assay: Assay) -> list[Sample]:
    samples, _ = scorable(split.split("test"), split.split("train") + split.split("valid"))
    if not any(sample.label or len(sample.findings) for sample in samples):
        raise CoverslipError(f"{split.root} has no labelled test image that is not also in training. Try --folds 3.")
    return by_region(samples) if assay.task == "classify" else samples


def _scored(runs: Sequence[Job], tested: Sequence[list[Sample]], progress: Progress) -> Scores:
    parts = [
        score(load_model(run.out), part, run.assay, None, progress) for run, part in zip(runs, tested, strict=True)
    ]
    return Scores(runs[0].assay, [s for part in parts for s in part.samples], [a for p in parts for a in p.answers])


def _entrant(entry: str, runs: Sequence[Sequence[Job]], scores: Scores, figures: dict[str, Any]) -> Entrant:
    model = load_model(runs[0][0].out)
    return Entrant(entry, model, figures, scores.answers, _milliseconds(model, scores.samples[:_TIMED_FIELDS]))


def _milliseconds(model: Model, samples: Sequence[Sample]) -> float:
    """From a decoded photograph to its findings, on one core, once all training has ended."""
    seconds = []
    for sample in samples:
        photo, started = photo_of(model, sample), time.perf_counter()
        answer(model, sample, photo, model.assay)
        seconds.append(time.perf_counter() - started)
    return 1000 * float(np.median(seconds))
