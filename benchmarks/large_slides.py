"""Builds pyramidal TIFFs of any size out of real fields, laid side by side. They measure speed, and not accuracy."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import tifffile
from imagecodecs import jpeg8_encode

from coverslip.images.illumination import GLASS, balance_white
from coverslip.images.photo import read_photo

WIDTH, HEIGHT, TILE = 1024, 768, 256  # of a field, and of the file's tiles
QUALITY = 85


def fields_of(folder: Path) -> list[np.ndarray]:
    """Under one lamp, as a scan is."""
    photos = (read_photo(path).pixels for path in sorted(folder.glob("*.jpg")))
    return [balance_white(cv2.resize(pixels, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)) for pixels in photos]


def layout(fields: int, columns: int, rows: int, tissue: float) -> np.ndarray:
    """Which field lies where. Those nearest the middle are tissue, and the rest, -1, are glass."""
    down, across = np.mgrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j]
    rank = np.hypot(down, across).ravel().argsort(kind="stable").argsort()
    return np.where(rank < tissue * len(rank), np.arange(len(rank)) % fields, -1).reshape(rows, columns)


def write_slide(path: Path, fields: list[np.ndarray], places: np.ndarray) -> Path:
    """Each level is half the one before."""
    pictures = [*fields, np.full_like(fields[0], GLASS)]
    with tifffile.TiffWriter(path, bigtiff=True) as file:
        for level in range(7):
            shape = places.shape[0] * pictures[0].shape[0], places.shape[1] * pictures[0].shape[1], 3
            options = {"tile": (TILE, TILE), "compression": "jpeg", "photometric": "ycbcr", "subsampling": (2, 2)}
            file.write(_tiles(pictures, places), shape=shape, dtype=np.uint8, subfiletype=int(level > 0), **options)
            pictures = [cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for pixels in pictures]
    return path


def _tiles(pictures: list[np.ndarray], places: np.ndarray) -> Iterator[bytes]:
    waiting = np.empty((0, places.shape[1] * pictures[0].shape[1], 3), np.uint8)
    for number, row in enumerate(places, 1):
        waiting = np.vstack([waiting, np.hstack([pictures[index] for index in row])])
        while len(waiting) >= TILE or (number == len(places) and len(waiting)):
            band, waiting = waiting[:TILE], waiting[TILE:]
            for left in range(0, band.shape[1], TILE):
                part = band[:, left : left + TILE]
                part = np.pad(part, [(0, TILE - part.shape[0]), (0, TILE - part.shape[1]), (0, 0)], mode="edge")
                yield bytes(jpeg8_encode(part, QUALITY, subsampling=(2, 2)))
