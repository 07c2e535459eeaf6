"""`batch`: every case in a folder, with an index."""

import hashlib
import importlib.metadata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.core.result import identifying
from coverslip.files.output import MANIFEST, check_destination, remove_scratch, without_reports
from coverslip.files.reading import natural_order, printable, visible_files
from coverslip.images.case import slides_and_photographs
from coverslip.images.photo import is_image
from coverslip.inference.storage import bundled_models, load_model
from coverslip.report.batch_index import FILES, Row, write_index
from coverslip.workflows.analysis import judge_for
from coverslip.workflows.batch_cases import Order, Task, despite_faults, whole


@dataclass(frozen=True, eq=False)
class Batch:
    rows: list[Row]  # one for each case, as in cases.csv
    passed_over: list[str]  # photographs that lie in no case's folder
    page: Path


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
    keep_unfit: bool = False,
    subfolders: bool = False,
    progress: Progress = silent,
) -> Batch:
    """Analyse each subfolder and each slide of `cases` into a folder of its name in `out`, as `analyze` would.

    The same call again does only what is missing or has changed. `scheduler` is the address of a Dask scheduler
    whose workers see the same files under the same paths.
    """
    cases, out, info = Path(cases).absolute(), Path(out).absolute(), dict(info or {})
    if own := [*identifying(info), *info.keys() & {"case"}]:
        raise CoverslipError(f'--info goes into every report of a batch, so it cannot give "{own[0]}".')
    options = {"scale": scale, "mpp": mpp, "min_score": min_score, "keep_unfit": keep_unfit}
    loaded = load_model(model)
    rules = judge_for(loaded, assay, grouping, scale, mpp, min_score, keep_unfit).assay
    made_by = [importlib.metadata.version("coverslip"), loaded.card.model_dump_json(), rules.model_dump_json()]
    digest = hashlib.sha256(repr([*made_by, options, sorted(info.items()), subfolders]).encode()).hexdigest()
    place = str(model) if loaded.folder == bundled_models().get(str(model)) else loaded.folder.absolute()
    order = Order(digest, place, loaded.card.sha256, rules, options, info, subfolders)

    sources, loose = _cases_in(cases, out, images_too=bool(scale or mpp))
    check_destination(out, FILES)
    tasks = [Task(order, source, out / name) for name, source in sources.items()]
    if scheduler:
        from coverslip.workflows.cluster import on_cluster

        done = list(on_cluster(tasks, scheduler, progress))
    else:
        done = list(_here(tasks, progress))
    remove_scratch([out, *(task.out for task in tasks)])
    return Batch(done, loose, write_index(done, loose, rules, loaded.card.name, out))


def _here(tasks: Sequence[Task], progress: Progress) -> Iterator[Row]:
    for number, task in enumerate(tasks):

        def within(stage: str, fraction: float, _: str, number: int = number) -> None:
            share = min(fraction, 0.99) * (stage == "Analysing")
            progress("Analysing cases", (number + share) / len(tasks), f"{number + 1} of {len(tasks)}")

        yield despite_faults(lambda task: whole(task, within), task)
    progress("Analysing cases", 1, f"{len(tasks)} of {len(tasks)}")


def _cases_in(root: Path, out: Path, images_too: bool) -> tuple[dict[str, Path], list[str]]:
    """Each case by its name, and the photographs that are in none. With a scale, a lone image is a case too."""
    if not root.is_dir():
        raise CoverslipError(f"{root} is not a folder. Give one that holds a subfolder or a slide for each case.")
    listed = sorted(root.glob("[!.]*"), key=natural_order)
    images = [path for path in listed if not path.is_dir() and is_image(path)]
    slides, photographs = slides_and_photographs(images, among_photographs=False)
    data_of_slides = {slide.with_suffix("") for slide in slides if slide.suffix.lower() == ".mrxs"}
    folders = [path for path in listed if path.is_dir() and path not in data_of_slides and _is_case(path, out)]
    stems = {path: path.name for path in folders} | {path: path.stem for path in slides + photographs * images_too}
    if not stems:
        raise CoverslipError(f"{root} has no subfolder and no slide. For one case, use `coverslip analyze`.")
    taken = Counter(stem.casefold() for stem in stems.values())
    names = {path.name if taken[stem.casefold()] > 1 else stem: path for path, stem in stems.items()}
    loose = [] if images_too else [printable(path.name) for path in photographs]
    return dict(sorted(names.items(), key=lambda entry: natural_order(entry[0]))), loose


def _is_case(folder: Path, out: Path) -> bool:
    """An empty folder is one, and fails. A folder of reports is none."""
    if folder.name in ("__MACOSX", "@eaDir"):
        return False
    for_reports = (folder / MANIFEST).exists() or out.resolve().is_relative_to(folder.resolve())
    return not for_reports or any(map(is_image, without_reports(visible_files(folder))))
