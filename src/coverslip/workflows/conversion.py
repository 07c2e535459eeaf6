"""`convert`: a copy of a dataset in another label format."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from PIL import Image

from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.core.progress import Progress, silent
from coverslip.datasets.checks import checked
from coverslip.datasets.dataset import Dataset, Problem, Sample
from coverslip.datasets.folder import ROLE_FOLDERS, split_named
from coverslip.datasets.groups import write_groups
from coverslip.datasets.reading import FORMATS, read_dataset
from coverslip.datasets.splits import with_splits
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
    problems: list[Problem] = field(repr=False)  # what was wrong in the original
    set_aside: int | None = None  # images, for a valid split that the format needs and the dataset lacked


def convert(
    dataset: str | Path, to: str, out: str | Path, *, format: str | None = None, progress: Progress = silent
) -> Conversion:
    """Write a repaired copy of a dataset in another label format, with its images, splits and groups.

    Args:
        dataset: The folder of images and labels.
        to: "coco", "voc", "yolo" or "geojson".
        out: An empty folder, outside the dataset.
        format: The dataset's own format, where its folder holds several.
        progress: Is called with a stage, the share of it that is done, and a remark.

    Example:
        conversion = coverslip.convert("smears", "yolo", "smears-yolo")
        print(conversion.lost)
    """
    out = Path(out)
    if to not in WRITABLE:
        raise CoverslipError(f'Labels cannot be written as "{to}". Use one of: {", ".join(WRITABLE)}.')
    source = read_dataset(dataset, format)
    source.require_objects()
    _check_out(source.root, out)
    set_aside = None
    if getattr(FORMATS[to], "NEEDS_VALID", False) and not source.split("valid"):
        source = _with_valid(source, progress)
        set_aside = len(source.split("valid"))
    with output_folder(out, replaces="") as folder:
        moves = list(zip(source.samples, _new_names(source, "images" if to == "yolo" else ""), strict=True))
        copied = list(each(lambda move: _copy(*move, folder), moves, "Copying images", progress))
        samples = [sample for sample in copied if isinstance(sample, Sample)]
        lost = FORMATS[to].write(replace(source, samples=samples), folder)
        write_groups(samples, folder)
    problems = source.problems + [problem for problem in copied if isinstance(problem, Problem)]
    return Conversion(len(samples), sum(len(sample.findings) for sample in samples), lost, problems, set_aside)


def _with_valid(dataset: Dataset, progress: Progress) -> Dataset:
    """Take a valid split from train, as `train` does: by patient, and with the copies of an image together."""
    if all(sample.split == "test" for sample in dataset.samples):
        return dataset
    samples = [replace(sample, split=sample.split or "train") for sample in dataset.samples]
    decoded = checked(replace(dataset, samples=samples, problems=[]), progress)
    unread = [problem for problem in decoded.problems if problem.unread]
    return replace(with_splits(decoded, seed=0), problems=dataset.problems + unread)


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
        base = PurePosixPath(sample.split or "", inner, *kept, name).as_posix()
        stem = base
        while stem.casefold() in taken:
            stem = f"{base}-{len(taken)}" if stem == base else f"{stem}_"
        taken.add(stem.casefold())
        yield PurePosixPath(stem + (old.suffix if _is_plain(sample) else ".png"))


def _is_plain(sample: Sample) -> bool:
    """Whether other tools read the file as we do. They disagree about EXIF rotation, and about a TIFF's pages."""
    suffix = sample.path.suffix.lower()
    is_known = suffix in SUFFIXES - {".heic", ".heif"} and not sample.path.stem.lower().endswith(".ome")
    return is_known and sample.header.orientation == 1 and not sample.header.window


def _copy(sample: Sample, name: PurePosixPath, folder: Path) -> Sample | Problem:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if _is_plain(sample):
        shutil.copyfile(sample.path, path)
    else:
        try:
            Image.fromarray(read_photo(sample.path, sample.header).pixels).save(path, compress_level=3)
        except UnreadableError as error:
            return Problem.unreadable(sample.file, error)
    return replace(sample, path=path, file=name.as_posix())
