"""`compare`: several recipes or settings on one split, with one budget."""

import hashlib
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.storage import load_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.datasets import traits
from coverslip.datasets.checks import checked
from coverslip.datasets.dataset import Dataset, Problem, Sample
from coverslip.datasets.leaks import scorable, without_leaks
from coverslip.datasets.splits import in_folds, with_splits
from coverslip.files.output import check_destination
from coverslip.inference.judging import Judge
from coverslip.inference.model import Model
from coverslip.inference.options import Options
from coverslip.inference.storage import load_model
from coverslip.metrics.bootstrap import patients_of, plain
from coverslip.metrics.differences import compared
from coverslip.metrics.tasks.base import Scores
from coverslip.report.study import comparison as pages
from coverslip.report.study.cautions import comparison_cautions
from coverslip.training.job import Job
from coverslip.training.queue import fit_all
from coverslip.training.version import code_digest
from coverslip.workflows import preparation
from coverslip.workflows.scoring import has_labels, judged, photo_of, score

_TIMED_FIELDS = 5
_MOST_RUNS = 1000

Runs = list[list[Job]]  # of one entry: for each seed, one for each fold


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    rows: list[dict[str, Any]]  # one for each entry that trained, as in comparison.csv
    folds: list[dict[str, Any]]  # one for each entry and fold, as in folds.csv
    failed: dict[str, str]  # why each other entry did not train
    problems: list[Problem]
    page: Path
    telling: bool  # whether enough patients were scored to call any entry worse
    cautions: list[str]  # what to know before trusting the figures, in sentences

    def __repr__(self) -> str:
        return f"Comparison({pages.in_a_line(self.rows)})"

    def _repr_html_(self) -> str:
        return pages.in_notebook(self.rows, self.folds, self.cautions)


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
    only: Mapping[str, str] | None = None,
    grouping: str | None = None,
    format: str | None = None,
    progress: Progress = silent,
) -> Comparison:
    """Train several recipes or settings on one split with one budget. The same call goes on after an interruption.

    Args:
        dataset: A folder of images and their labels.
        entries: What to compare, each written `RECIPE[:KEY=VALUE,...]`.
        out: The folder for the page, the tables and the models.
        assay: An assay, its file or a built-in one's name. By default one is made from the labels.
        minutes: The time for each training, 15 by default.
        epochs: Passes over the data, in place of `minutes`.
        seeds: How many times each entry is trained.
        folds: Score on this many folds by patient in turn, and leave the test split alone.
        by_image: Disregard patients in the splits, to show how much that flatters.
        jobs: How many trainings run at once.
        only: Use only the images with these values in columns of `groups.csv`, as in `{"magnification": "400x"}`.
        grouping: One of the assay's groupings, whose groups are then learnt as classes.
        format: The label format, for a folder that holds several.
        progress: Is called with a stage, the share of it that is done, and a remark.

    Returns:
        A `Comparison`, with the table's `rows`, each of its `folds`, `cautions`, and the path of the `page`.

    Example:
        comparison = coverslip.compare("blood", ["centers", "centers:stride=4"], "compared", minutes=5)
        print(comparison.rows[0]["mAP50"])
    """
    out = Path(out)
    parsed = {entry: _parsed(entry) for entry in ([entries] if isinstance(entries, str) else entries)}
    preparation.check_budget(minutes, epochs, 0, None)
    _check_counts(len(parsed), seeds, folds, jobs)
    given = None if assay is None else load_assay(assay)
    [source] = preparation.read_sources(dataset, format, given)
    first_recipe, _ = next(iter(parsed.values()))
    chosen = preparation.assay_to_learn([source], given, source.root.resolve().name, first_recipe, grouping)
    recipes = {entry: preparation.recipe_and_settings(chosen, *parts) for entry, parts in parsed.items()}
    check_destination(out, pages.FILES)
    if out.resolve().is_relative_to(source.root.resolve()):
        raise CoverslipError(f"{out} lies inside the dataset. Give another --out.")

    name = traits.part_name(source, only)
    labelled = checked(traits.part_of(source.under(chosen), only), progress)
    if by_image:
        labelled = replace(labelled, samples=[replace(sample, group=None) for sample in labelled.samples])
    splits = in_folds(labelled, folds) if folds else [with_splits(labelled, 0)]
    tested = [_tested(split) for split in splits]

    def job(entry: str, seed: int, split: Dataset) -> Job:
        recipe, settings = recipes[entry]
        choices = {"recipe": recipe, "settings": settings, "minutes": minutes, "epochs": epochs, "seed": seed}
        made = preparation.job_for(split, chosen, {"datasets": [name]}, None, out=out, mpp=None, began=0, **choices)
        return replace(made, out=out / "models" / _folder_name(made))

    plan = {entry: [[job(entry, seed, split) for split in splits] for seed in range(seeds)] for entry in recipes}
    failed = _train(plan, jobs, progress)
    entrants = _entrants({entry: runs for entry, runs in plan.items() if entry not in failed}, tested, progress)
    patients = patients_of(entrants[0].scores.groups)
    protocol = {
        "dataset": name,
        "seeds": seeds,
        "folds": folds,
        "by_image": by_image,
        "jobs": jobs,
        "minutes": None if epochs else minutes or preparation.DEFAULT_MINUTES,
        "epochs": epochs,
        "patients": patients,
    }
    cautions = comparison_cautions(protocol, failed)
    page = pages.write_comparison(entrants, protocol, cautions, out)
    rows = pages.rows_of(entrants, out)
    problems = without_leaks(splits[0]).problems
    return Comparison(rows, pages.fold_rows(entrants), failed, problems, page, patients["enough"], cautions)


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


def _tested(split: Dataset) -> list[Sample]:
    """No model will have seen any of the test split, since training gives up what is linked to it."""
    samples = scorable(split.split("test"), [], split.samples).samples
    if not has_labels(samples):
        raise CoverslipError(f"{split.root} has no labelled test image. Try --folds 3.")
    return samples


def _folder_name(job: Job) -> str:
    """A model is used again only if its data, its options and the code that made it are all the same."""
    digest = hashlib.sha256(f"{job.digest()} {code_digest()}".encode())
    return f"{job.recipe}-{digest.hexdigest()[:10]}"


def _train(plan: Mapping[str, Runs], at_once: int, progress: Progress) -> dict[str, str]:
    """Returns why each entry that failed did."""
    jobs = [(entry, job) for entry, runs in plan.items() for of_seed in runs for job in of_seed]
    errors = fit_all([job for _, job in jobs], at_once, progress)
    failed = {entry: errors[job.out] for entry, job in jobs if job.out in errors}
    if len(failed) == len(plan):
        raise CoverslipError(next(iter(failed.values())))
    return failed


def _entrants(plan: Mapping[str, Runs], tested: Sequence[list[Sample]], progress: Progress) -> list[pages.Entrant]:
    def scored(of_seed: Sequence[Job]) -> list[Scores]:
        return [score(load_model(job.out), samples, progress) for job, samples in zip(of_seed, tested, strict=True)]

    by_fold = {entry: [scored(of_seed) for of_seed in runs] for entry, runs in plan.items()}
    pooled = {entry: [folds[0].joined(folds) for folds in seeds] for entry, seeds in by_fold.items()}
    groups = next(iter(pooled.values()))[0].groups
    figures = compared({entry: [scores.headline for scores in seeds] for entry, seeds in pooled.items()}, groups)
    entrants = []
    for entry, runs in plan.items():
        model = load_model(runs[0][0].out)
        first = pooled[entry][0]
        folds = [_of_fold(seeds) for seeds in zip(*by_fold[entry], strict=True)] if len(tested) > 1 else []
        milliseconds = _milliseconds(model, first.samples[:_TIMED_FIELDS])
        entrants.append(pages.Entrant(entry, model, first, figures[entry], folds, milliseconds))
    return entrants


def _of_fold(seeds: Sequence[Scores]) -> dict[str, Any]:
    """One fold's figures, as the mean over the seeds."""
    measured = [scores.headline_figures() for scores in seeds]
    means = {name: plain(float(np.mean([figures[name] for figures in measured]))) for name in measured[0]}
    return {"images": len(seeds[0].samples), **means}


def _milliseconds(model: Model, examples: Sequence[Sample]) -> float:
    """From a decoded photograph to its judged field, on one core, once all training has ended."""
    seconds = []
    for example in examples:
        photo, judge = photo_of(example, Judge(model, Options(model.assay)))
        started = time.perf_counter()
        judged(example, photo, judge)
        seconds.append(time.perf_counter() - started)
    return 1000 * float(np.median(seconds))
