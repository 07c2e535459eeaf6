"""`batch`: every case in a folder, with an index."""

import hashlib
import importlib.metadata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.cases.result import FORMAT
from coverslip.core.details import Details
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.files.output import MANIFEST, check_destination, remove_scratch, without_reports
from coverslip.files.reading import natural_order, printable, visible_files
from coverslip.files.shipped import bundled_models
from coverslip.images.case import is_field_file, slides_and_photographs
from coverslip.images.video import is_video
from coverslip.inference.storage import load_model
from coverslip.language.lab import Lab, load_lab
from coverslip.report.batch_index import FILES, INDEX, Index, Row
from coverslip.workflows.analysis import judge_for
from coverslip.workflows.batch_cases import Job, Settings, despite_faults, whole
from coverslip.workflows.batch_index import write_index


@dataclass(frozen=True, eq=False, repr=False)
class Batch:
    rows: list[Row]  # one for each case, as in cases.csv
    passed_over: list[str]  # photographs that lie in no case's folder
    page: Path

    def __repr__(self) -> str:
        return f"Batch(cases={len(self.rows)}, page={str(self.page)!r})"


def batch(
    cases: str | Path,
    model: str | Path,
    out: str | Path,
    *,
    scheduler: str | None = None,
    min_score: float | None = None,
    scale: float | None = None,
    mpp: float | None = None,
    info: Mapping[str, str] | None = None,
    assay: Assay | str | Path | None = None,
    grouping: str | None = None,
    regions: str | Path | None = None,
    keep_unfit: bool = False,
    subfolders: bool = False,
    lab: Lab | str | Path | None = None,
    language: str | Path | None = None,
    progress: Progress = silent,
) -> Batch:
    """Analyse each subfolder and each slide of `cases` into a folder of its name in `out`, as `analyze` would.

    The same call again does only what is missing or has changed.

    Args:
        cases: The folder that holds the cases.
        model: A model's folder, or the name of a bundled one.
        out: The folder for the reports and their index.
        scheduler: The address of a Dask scheduler, whose workers see the same files under the same paths.
        min_score: Count what scores at least this, in place of the model's own thresholds.
        scale: These images' pixels per pixel of the model's training images.
        mpp: These images' microns per pixel, in place of `scale`.
        info: Details to print in every report. They cannot name a patient or a case.
        assay: Reporting rules in place of the model's, with the same classes.
        grouping: Another of the groupings that a screening assay can flag by.
        regions: A model whose map is added to each report, in place of the assay's; or "none".
        keep_unfit: Count the fields that are dark, blank, blurred or unlike the training images.
        subfolders: Take the photographs in each case's subfolders too.
        lab: The lab's file, with its letterhead.
        language: "en", "it", "pt" or a catalogue's file, in place of the lab's language.
        progress: Is called with a stage, the share of it that is done, and a remark.

    Returns:
        A `Batch`, with one of `rows` for each case, and the path of the index's `page`.

    Example:
        batch = coverslip.batch("cases", "nasal", "reports")
        print(len(batch.rows), batch.page)
    """
    cases = Path(cases).absolute()
    out = Path(out).absolute()
    info = dict(info or {})
    if own := [*Details.of(info).identifiers, *info.keys() & {"case"}]:
        raise CoverslipError(f'--info goes into every report of a batch, so it cannot give "{own[0]}".')
    lab = load_lab(lab, language)
    options: dict[str, Any] = {"scale": scale, "mpp": mpp, "min_score": min_score, "keep_unfit": keep_unfit}
    loaded = load_model(model)
    judge = judge_for(loaded, assay, grouping, regions=regions, **options)
    version = importlib.metadata.version("coverslip")
    made_by = [version, FORMAT, loaded.card.model_dump_json(), judge.assay.model_dump_json(), lab]
    if judge.regions:
        made_by.append(judge.regions.checksum)
    settings = Settings(
        digest=hashlib.sha256(repr([*made_by, options, sorted(info.items()), subfolders]).encode()).hexdigest(),
        model=str(model) if loaded.folder == bundled_models().get(str(model)) else loaded.folder.absolute(),
        sha256=loaded.checksum,
        assay=judge.assay,
        options=options,
        info=info,
        subfolders=subfolders,
        lab=lab,
        loaded=None if scheduler else judge,
    )

    sources, loose = _cases_in(cases, out, images_too=bool(scale or mpp))
    check_destination(out, FILES)
    jobs = [Job(settings, source, out / name) for name, source in sources.items()]
    if scheduler:
        from coverslip.workflows.cluster import on_cluster

        rows = list(on_cluster(jobs, scheduler, progress))
    else:
        rows = list(_here(jobs, progress))
    remove_scratch([out, *(job.out for job in jobs)])
    index = write_index(Index.of(judge.assay, loaded.card.name, rows, loose), out)
    return Batch(index.rows, loose, out / INDEX)


def _here(jobs: Sequence[Job], progress: Progress) -> Iterator[Row]:
    for number, job in enumerate(jobs):

        def within(stage: str, fraction: float, _: str, number: int = number) -> None:
            share = min(fraction, 0.99) if stage == "Analysing" else 0
            progress("Analysing cases", (number + share) / len(jobs), f"{number + 1} of {len(jobs)}")

        yield despite_faults(lambda job: whole(job, within), job)
    progress("Analysing cases", 1, f"{len(jobs)} of {len(jobs)}")


def _cases_in(root: Path, out: Path, images_too: bool) -> tuple[dict[str, Path], list[str]]:
    """Each case by its name, and the photographs that are in none. With a scale, a lone image is a case too."""
    if not root.is_dir():
        raise CoverslipError(f"{root} is not a folder. Give one that holds a subfolder or a slide for each case.")
    listed = sorted(root.glob("[!.]*"), key=natural_order)
    images = [path for path in listed if not path.is_dir() and is_field_file(path)]
    slides, photographs = slides_and_photographs(images, among_photographs=False)
    data_of_slides = {slide.with_suffix("") for slide in slides if slide.suffix.lower() == ".mrxs"}
    folders = [path for path in listed if path.is_dir() and path not in data_of_slides and _is_case(path, out)]
    files = slides + [path for path in photographs if images_too or is_video(path)]
    stems = {path: path.name for path in folders} | {path: path.stem for path in files}
    if not stems:
        raise CoverslipError(f"{root} has no subfolder and no slide. For one case, use `coverslip analyze`.")
    taken = Counter(stem.casefold() for stem in stems.values())
    names = {path.name if taken[stem.casefold()] > 1 else stem: path for path, stem in stems.items()}
    loose = [printable(path.name) for path in photographs if path not in stems]
    return dict(sorted(names.items(), key=lambda entry: natural_order(entry[0]))), loose


def _is_case(folder: Path, out: Path) -> bool:
    """An empty folder is one, and fails. A folder of reports is none."""
    if folder.name in ("__MACOSX", "@eaDir"):
        return False
    for_reports = (folder / MANIFEST).exists() or out.resolve().is_relative_to(folder.resolve())
    return not for_reports or any(map(is_field_file, without_reports(visible_files(folder))))
