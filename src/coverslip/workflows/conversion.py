"""`convert`: a copy of a dataset in another label format."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from PIL import Image

from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.core.progress import Progress, silent
from coverslip.datasets.dataset import Dataset, Problem, Sample
from coverslip.datasets.folder import ROLE_FOLDERS, split_named
from coverslip.datasets.groups import write_groups
from coverslip.datasets.reading import FORMATS, read_dataset
from coverslip.files.output import output_folder, without_reports, written_files
from coverslip.files.parallel import each
from coverslip.files.reading import printable, visible_files
from coverslip.images.photo import SUFFIXES, read_photo

WRITABLE = [name for name, module in FORMATS.items() if hasattr(module, "write")]


@dataclass(frozen=True)
class Conversion:
    images: int
    objects: int
    lost: list[str]  # what the new format cannot hold
    problems: list[Problem]  # what was wrong in the original


def convert(
    dataset: str | Path, to: str, out: str | Path, *, format: str | None = None, progress: Progress = silent
) -> Conversion:
    """Write the images and labels of `dataset` to the folder `out`, with their splits and groups."""
    out = Path(out)
    if to not in WRITABLE:
        raise CoverslipError(f'Labels cannot be written as "{to}". Use one of: {", ".join(WRITABLE)}.')
    source = read_dataset(dataset, format)
    source.require_objects()
    _check_out(source.root, out)
    with output_folder(out, replaces="") as folder:
        moves = list(zip(source.samples, _new_names(source, "images" if to == "yolo" else ""), strict=True))
        copied = list(each(lambda move: _copy(*move, folder), moves, "Copying images", progress))
        samples = [sample for sample in copied if isinstance(sample, Sample)]
        lost = FORMATS[to].write(replace(source, samples=samples), folder)
        write_groups(samples, folder)
    problems = source.problems + [problem for problem in copied if isinstance(problem, Problem)]
    return Conversion(len(samples), sum(len(sample.findings) for sample in samples), lost, problems)


def _check_out(root: Path, out: Path) -> None:
    if out.resolve().is_relative_to(root.resolve()) or root.resolve().is_relative_to(out.resolve()):
        raise CoverslipError(f"{out} overlaps the dataset, which would then hold everything twice. Give another --out.")
    present = list(visible_files(out))
    if without_reports(present) != present or set(present) - {out / name for name in written_files(out)}:
        raise CoverslipError(f"{out} has other files, which would be mixed with the labels. Give an empty folder.")


def _new_names(dataset: Dataset, inner: str) -> Iterator[PurePosixPath]:
    """A place for each image under its split, where no two would share a label file."""
    taken: set[str] = set()
    for sample in dataset.samples:
        old = PurePosixPath(printable(sample.file))
        kept = [part for part in old.parts[:-1] if part.lower() not in ROLE_FOLDERS and not split_named([part])]
        window = sample.header.window
        name = "{}-{:.0f}-{:.0f}".format(old.stem, *window[:2]) if window else old.stem
        stem = base = PurePosixPath(sample.split or "", inner, *kept, name).as_posix()
        while stem.casefold() in taken:
            stem = f"{base}-{len(taken)}" if stem == base else f"{stem}_"
        taken.add(stem.casefold())
        as_it_is = sample.header.orientation == 1 and old.suffix.lower() in SUFFIXES - {".heic", ".heif"}
        yield PurePosixPath(stem + (old.suffix if as_it_is else ".png"))


def _copy(sample: Sample, name: PurePosixPath, folder: Path) -> Sample | Problem:
    """Other tools disagree about EXIF rotation, so a rotated image is written upright, without loss."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if sample.header.orientation == 1 and path.suffix == sample.path.suffix:
        shutil.copyfile(sample.path, path)
    else:
        try:
            Image.fromarray(read_photo(sample.path, sample.header).pixels).save(path, compress_level=3)
        except UnreadableError as error:
            return Problem.unreadable(sample.file, error)
    return replace(sample, path=path, file=name.as_posix())
