"""Synthetic images and label files for the tests."""

import json

import cv2
import numpy as np
from PIL import Image, ImageCms

from coverslip.core import geometry
from coverslip.core.findings import Findings

COLOURS = {"red": (200, 60, 70), "blue": (60, 70, 190)}


def save(pixels, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **{"quality": 92} | options)
    return path


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content)
    path.write_bytes(text.encode())
    return path


def texture(seed=0, size=(200, 150)):
    """A picture unlike that of any other seed."""
    coarse = np.random.default_rng(seed).integers(90, 250, (20, 20, 3), dtype=np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


def swapping_profile():
    """A colour profile in which the first channel is blue and the third is red."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


def voc(objects=(), size=(200, 150), filename="a.jpg"):
    """The boxes are given by their edges. VOC counts the first and the last pixel, from 1."""
    boxes = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin><xmax>{x1}</xmax>"
        f"<ymax>{y1}</ymax></bndbox></object>"
        for name, (x0, y0, x1, y1) in objects
    )
    return (
        f"<annotation><filename>{filename}</filename><size><width>{size[0]}</width><height>{size[1]}</height>"
        f"</size>{boxes}</annotation>"
    )


def discs_field(seed, size=(224, 160)):
    rng = np.random.default_rng(seed)
    pixels, objects = np.full((size[1], size[0], 3), 232, np.uint8), []
    for x, y in rng.integers(20, np.subtract(size, 20), (size[0] * size[1] // 3000, 2)).tolist():
        if all(np.hypot(x - (box[0] + box[2]) / 2, y - (box[1] + box[3]) / 2) > 42 for _, box in objects):
            name, radius = rng.choice(list(COLOURS)), int(rng.integers(14, 19))
            cv2.circle(pixels, (x, y), radius, COLOURS[name], -1)
            objects.append((name, (x - radius, y - radius, x + radius + 1, y + radius + 1)))
    return pixels, objects


def write_discs(folder, count, first_seed=0, size=(224, 160), names=None):
    for seed in range(first_seed, first_seed + count):
        pixels, objects = discs_field(seed, size)
        save(pixels, folder / f"{seed}.jpg")
        write(folder / f"{seed}.xml", voc([((names or {}).get(n, n), box) for n, box in objects], size))
    return folder


def labelme_circles(objects, image):
    """A LabelMe file that outlines the disc in each box."""
    circle = np.column_stack([f(np.linspace(0, 2 * np.pi, 24, endpoint=False)) for f in (np.cos, np.sin)])
    rings = [(name, (np.add(box[:2], box[2:]) + circle * (box[2] - box[0])) / 2) for name, box in objects]
    shapes = [{"label": name, "shape_type": "polygon", "points": ring.tolist()} for name, ring in rings]
    return {"imagePath": image, "shapes": shapes}


def write_outlined_discs(folder, count, first_seed=0):
    """The same discs, outlined in LabelMe files."""
    for seed in range(first_seed, first_seed + count):
        pixels, objects = discs_field(seed)
        save(pixels, folder / f"{seed}.jpg")
        write(folder / f"{seed}.json", labelme_circles(objects, f"{seed}.jpg"))
    return folder


def tissue(seed, crowded, size=(96, 96)):
    """Pink stroma with few nuclei, or with many."""
    rng = np.random.default_rng(seed)
    pixels = cv2.addWeighted(
        texture(seed, size), 0.15, np.full((size[1], size[0], 3), (235, 170, 200), np.uint8), 0.85, 0
    )
    for x, y in rng.integers(0, size, (size[0] * size[1] // (130 if crowded else 1500), 2)).tolist():
        cv2.circle(pixels, (x, y), 4, (70, 40, 130), -1)
    return pixels


def write_tissues(folder, count, first_seed=0):
    """Class folders of the `oscc` assay, with two images for each patient."""
    rows = ["file,group,microscope"]
    for seed in range(first_seed, first_seed + count):
        name = f"{('Normal', 'OSCC')[seed // 2 % 2]}/{seed}_{(100, 400)[seed % 2]}x.png"
        save(tissue(seed, crowded=seed // 2 % 2), folder / name)
        rows.append(f"{name},patient {seed // 2},{'AB'[seed // 4 % 2]}")
    write(folder / "groups.csv", "\n".join(rows))
    return folder


def objects_of(dataset, index=0):
    found = dataset.samples[index].findings
    return sorted(zip(found.names, found.boxes.round(2).tolist(), strict=True))


def ignored_of(dataset, index=0):
    found = dataset.samples[index].ignored
    return sorted(zip(found.names, found.boxes.round(2).tolist(), strict=True))


def messages(dataset):
    return [f"{problem.file}: {problem.message}" for problem in dataset.problems]


def agreement(a: Findings, b: Findings):
    """The share of the sure findings of either side that the other has too, in class and place."""
    same = (geometry.iou(a.boxes, b.boxes) > 0.7) & (a.labels[:, None] == b.labels)
    sure = np.concatenate([same.any(axis=1)[a.scores > 0.6], same.any(axis=0)[b.scores > 0.6]])
    assert len(sure) >= 4, "too few findings to compare"
    return sure.mean()
