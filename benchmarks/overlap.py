"""Repeats and overlapping photographs, on real fields seen through a simulated camera.

python benchmarks/overlap.py ../shared/data [sweeps] [pairs] [cells] [different] [dust] [growth]
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

import coverslip
from coverslip.core.counting import count_once
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.images.illumination import GLASS, balance_white
from coverslip.images.mosaics import Mosaics
from coverslip.images.photo import Photo, read_photo
from coverslip.images.prepare import prepare
from coverslip.images.sketch import SKETCH, Sketch
from coverslip.inference.overlaps import Overlaps

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from camera import Camera, sweep
from scans import write_slide

FAULTS = {"noise": 3, "defocus": 1.2, "exposure": 0.25, "vignetting": 0.15, "twist": 1, "dust": 8}
SPECIMENS = {"nasal": "nasal/test", "Pap": "pap-cric/test", "H&E": "oral-fullsize"}


def pictures(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".png", ".bmp"))


def sketch_of(pixels: np.ndarray) -> Sketch:
    return Sketch.of(prepare(Photo(pixels, pixels.shape[1], pixels.shape[0]), SKETCH))


def joined(sketches: Iterable[Sketch]) -> list[list[int]]:
    mosaics = Mosaics()
    for sketch in sketches:
        mosaics.add(sketch)
    return [list(places) for places in mosaics.places()]


def smear_of(paths: list[Path], size: tuple[int, int], columns: int, rows: int) -> np.ndarray:
    """Fields that do not overlap each other, side by side."""
    fields = [balance_white(cv2.resize(read_photo(path).pixels, size, interpolation=cv2.INTER_AREA)) for path in paths]
    overlapping = {number for members in joined(map(sketch_of, fields)) for number in members[1:]}
    fields = [field for number, field in enumerate(fields) if number not in overlapping]
    return np.vstack([np.hstack(fields[row * columns : (row + 1) * columns]) for row in range(rows)])


def analysed(photographs: Iterable[np.ndarray], model: str) -> tuple[int, float]:
    """The cells and the fields that are counted."""
    with tempfile.TemporaryDirectory() as folder:
        for number, pixels in enumerate(photographs):
            cv2.imwrite(f"{folder}/{number:04}.jpg", pixels[..., ::-1])
        result = coverslip.analyze(folder, model, keep_unfit=True)
    return sum(result.counts.values()), sum(field.area for field in result.counted_fields)


def sweeps(data: Path) -> None:
    """Each covers the same 3 by 2 fields. Every second one is in a random order."""
    for model, folder, size in ("nasal", "nasal/test", (1024, 768)), ("pap", "pap-cric/test", (1280, 960)):
        smear = smear_of(pictures(data / folder)[:12], size, 3, 2)
        camera = Camera(size, **FAULTS)
        apart = [analysed((camera.shoot(smear, *at)[0] for at in sweep(size, 3, 2, 1)), model)[0] for _ in range(3)]
        print(f"{model}: {apart} cells in 6 photographs that do not overlap, shot three times")
        for run, (columns, rows) in enumerate([(4, 3), (5, 3), (21, 2)]):
            corners = [(x * 2 / (columns - 1), y / (rows - 1)) for x, y in sweep(size, columns, rows, 1)]
            corners = np.random.default_rng(run).permutation(corners) if run % 2 else corners
            cells, area = analysed((camera.shoot(smear, *corner)[0] for corner in corners), model)
            print(f"  {columns} by {rows}{', shuffled' if run % 2 else ''}: {cells} cells in {area:.2f} fields")


def pairs(data: Path) -> None:
    """How often two photographs are joined, by how much they overlap; and how exactly."""
    size = 640, 480
    for name, folder in SPECIMENS.items():
        paths = pictures(data / folder)
        if name == "H&E":
            wholes = [cv2.resize(read_photo(path).pixels, (1400, 1050), interpolation=cv2.INTER_AREA) for path in paths]
            smears = [whole[top : top + 480] for whole in wholes for top in (0, 190, 380, 570)]
        else:
            fields = [cv2.resize(read_photo(path).pixels, size, interpolation=cv2.INTER_AREA) for path in paths[:26]]
            smears = [np.hstack(fields[start : start + 3]) for start in range(24)]
        shares = []
        for overlap, ring in (0.1, False), (0.15, False), (0.25, False), (0.5, False), (1, False), (0.5, True):
            camera = Camera(size, ring=ring, **FAULTS | ({"defocus": 4} if overlap == 1 else {}))
            lefts = 100, 100 + (1 - overlap) * size[1 if ring else 0]
            found = sum(bool(joined(sketch_of(camera.shoot(smear, x)[0]) for x in lefts)) for smear in smears)
            shares.append(f"{overlap:.0%}{' in a ring' if ring else ''}: {found}")
        print(f"{name}, of {len(smears)} pairs that overlap by", "; ".join(shares))


def on_glass(cell: np.ndarray, scale: float) -> np.ndarray:
    cell = cv2.resize(cell, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)[:400, :400]
    height, width = cell.shape[:2]
    mask = cv2.ellipse(
        np.zeros((height, width), np.float32), ((width / 2, height / 2), (width - 3, height - 3), 0), 1, -1
    )
    mask = cv2.GaussianBlur(mask, (0, 0), 1)[..., None]
    glass = np.full((480, 640, 3), 228, np.uint8)
    glass[240 - height // 2 :, 320 - width // 2 :][:height, :width] = cell * mask + 228 * (1 - mask)
    return glass


def cells(data: Path) -> None:
    """Different cells, each alone in the middle of its photograph; and each of 40 shot twice."""
    for folder, scale in ("pap-herlev", 0.35), ("pap-sipakmed/cells", 0.3), ("pap-scanner-cells", 0.5):
        paths = pictures(data / folder)
        paths = paths[:: len(paths) // 200][:200]
        glasses = [on_glass(read_photo(path).pixels, scale) for path in paths]
        for dust in 0, 15:
            camera = Camera((640, 480), noise=2, dust=dust)
            wrong = [[paths[n].name for n in group] for group in joined(sketch_of(camera.shoot(g)[0]) for g in glasses)]
            camera.defocus = 1.5
            twice = sum(bool(joined(sketch_of(camera.shoot(g)[0]) for _ in range(2))) for g in glasses[::5])
            print(f"{folder}, {dust} specks: of {len(paths)} cells, joined {wrong}. Of 40 shot twice, {twice}.")


def different(
    data: Path, folders: Iterable[str] = ("nasal", "pap-cric", "pap-lbc", "blood", "oral", "oral-cores")
) -> None:
    """Each dataset as one case. What is joined is written side by side to overlap-pairs/, to be looked at."""
    Path("overlap-pairs").mkdir(exist_ok=True)
    for folder in folders:
        paths = [path for path in pictures(data / folder) if "mask" not in str(path)]
        mosaics = Mosaics()
        for path in paths:
            mosaics.add(sketch_of(read_photo(path, None, SKETCH.network_pixels).pixels))
        for link in mosaics.links:
            earlier = mosaics.sketches[link.earlier].grey
            laid = cv2.warpAffine(mosaics.sketches[link.new].grey, link.move.matrix, earlier.shape[::-1])
            cv2.imwrite(f"overlap-pairs/{folder}-{link.earlier}-{link.new}.jpg", np.hstack([earlier, laid]))
        groups = mosaics.places()
        print(f"{folder}: of {len(paths)} fields, {sum(map(len, groups))} lie in {len(groups)} mosaics")


def dust(data: Path) -> None:
    """Twelve real nasal fields on a slide, and twelve empty ones. Specks are strewn on those, or on all."""
    smear = smear_of(pictures(data / SPECIMENS["nasal"])[:20], (1024, 768), 4, 3)
    colours = {"none": None, "black": (30, 30, 30), "grey": (150, 150, 150), "brown": (120, 90, 60)}
    for name, colour in colours.items():
        for first_row in (3, 0) if colour else (3,):
            rng = np.random.default_rng(0)
            pixels = np.vstack([smear, np.full_like(smear, GLASS)])
            for corner in sweep((1024, 768), 4, 6, 1)[4 * first_row :] if colour else ():
                for place in (rng.integers(50, 700, (3, 2)) + corner).tolist():
                    cv2.circle(pixels, place, int(rng.integers(5, 25)), colour, -1)
            with tempfile.TemporaryDirectory() as folder:
                result = coverslip.analyze(write_slide(Path(folder) / "a.tiff", pixels), "nasal", scale=1)
            grades = [row["grade"] for row in result.summary["grades"].values()]
            area = sum(field.area for field in result.counted_fields)
            print(
                f"Specks {name}, from row {first_row}: {sum(result.counts.values())} objects, {area} fields, {grades}"
            )


def drawn_sweep(side: int, classes: tuple[str, ...]) -> Iterator[tuple[Field, np.ndarray]]:
    """Synthetic, since no real smear is this large: rows and back, each photograph a third over the last."""
    specks = np.random.default_rng(0).integers(60, 255, (25 * side + 40, 33 * side + 50), np.uint8)
    centers = np.array([(x, y) for x in range(32, 384, 64) for y in range(48, 288, 96)], float)
    found = Findings.labelled(classes, np.hstack([centers - 12, centers + 12]), [0] * len(centers))
    for left, top in sweep((48, 36), side, side, 2 / 3):
        part = cv2.resize(specks[round(top) :, round(left) :][:36, :48], (384, 288), interpolation=cv2.INTER_CUBIC)
        yield Field("drawn", 384, 288, found), cv2.merge([part] * 3)


def growth(data: Path) -> None:
    """Processor time: for 50 real fields that are unrelated, and then for ever larger sweeps."""
    model = coverslip.load_model("nasal")
    views = [prepare(read_photo(path), model.card.preprocessing) for path in pictures(data / SPECIMENS["nasal"])[:50]]
    started = time.process_time()
    joined(map(Sketch.of, views))
    print(f"50 nasal fields: {time.process_time() - started:.2f} s")
    for side in 22, 71:
        started = time.process_time()
        overlaps = Overlaps(model.assay)
        for field, pixels in drawn_sweep(side, model.assay.class_names):
            overlaps.add(field, sketch_of(pixels))
        fields = overlaps.fields()
        registered = time.process_time()
        count_once(fields)
        print(
            f"{len(fields)} photographs: {sum(len(field.findings) for field in fields)} cells "
            f"of {(4 * side + 2) * (2 * side + 1)} in {sum(field.area for field in fields):.1f} fields "
            f"of {((2 * side + 1) / 3) ** 2:.1f}; {1000 * (registered - started) / len(fields):.0f} ms each, "
            f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB; "
            f"counting again takes {time.process_time() - registered:.1f} s"
        )


def main() -> None:
    parts = {part.__name__: part for part in (sweeps, pairs, cells, different, dust, growth)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help="all of them, unless some are named")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    for name in options.parts or parts:
        parts[name](options.data)


if __name__ == "__main__":
    main()
