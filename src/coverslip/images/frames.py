"""Turns a video into the photographs that a person would have taken: one wherever the slide came to rest."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.core.field import clock
from coverslip.core.progress import Progress
from coverslip.images.frame_picker import FramePicker, Sight
from coverslip.images.glance import Glance
from coverslip.images.photo import Header, Photo
from coverslip.images.preview import from_jpeg, jpeg
from coverslip.images.sources import FileSource, Source
from coverslip.images.video import Video, is_video, open_video

MAX_MINUTES = 60
MAX_FIELDS = 2000  # of one video
_BETWEEN_LOOKS = 75  # milliseconds
_TIME_LAPSE = 450  # milliseconds. A frame that lasts this long is a photograph.
_QUALITY = 95


@dataclass(frozen=True, eq=False)
class Frame:
    """A `Source`: one picked frame of a video."""

    name: str
    file_checksum: str
    header: Header
    jpeg: bytes  # an hour's frames would not fit in memory as they are

    def headers(self) -> list[Header]:
        return [self.header]

    def read(self, header: Header, enough_pixels: float) -> Photo:
        return Photo(from_jpeg(self.jpeg), header.width, header.height)

    def checksum(self) -> str:
        return self.file_checksum


@dataclass(frozen=True)
class Unread:
    """A `Source` that stands for a video, or the rest of one, which could not be read."""

    name: str
    error: UnreadableError

    def headers(self) -> NoReturn:
        raise self.error

    def read(self, header: Header, enough_pixels: float) -> NoReturn:
        raise self.error

    def checksum(self) -> NoReturn:
        raise self.error


def with_frames(sources: Sequence[Source], progress: Progress) -> list[Source]:
    """The sources, with each video's picked frames in its place."""
    expanded: list[Source] = []
    for source in sources:
        if not (isinstance(source, FileSource) and is_video(source.path)):
            expanded.append(source)
            continue
        try:
            with open_video(source.path) as video:
                expanded += _picked(source, video, progress)
        except UnreadableError as error:
            expanded.append(Unread(source.name, error))
    return expanded


def _picked(source: FileSource, video: Video, progress: Progress) -> list[Source]:
    _check_length(source.path, video.duration)
    checksum = source.checksum()
    picker = FramePicker()
    frames: list[Source] = []
    sights = set()
    for time, pixels in _looked_at(source.path, video):
        progress("Reading the video", min(time / (video.duration or math.inf), 1), clock(time))
        glance = Glance.of(pixels)
        sight = picker.look(glance, time / 1000)
        if video.interval >= _TIME_LAPSE:
            sight = picker.look(glance, (time + video.interval / 2) / 1000)
        sights.add(sight)
        if sight is Sight.SHARPER:
            frames.pop()
        if sight in (Sight.NEW, Sight.SHARPER):
            picker.take(glance)
            header = Header(pixels.shape[1], pixels.shape[0], page=time)
            frames.append(Frame(source.name, checksum, header, jpeg(pixels, _QUALITY)))
        if len(frames) > MAX_FIELDS:
            raise UnreadableError(source.path, f"it is over the limit of {MAX_FIELDS:,} fields. Cut it into parts.")
    if not sights:
        raise UnreadableError(source.path, "none of its frames can be decoded. Save it as MP4 (H.264).")
    if video.time < 0.9 * video.duration - max(1000, video.interval):
        cause = f"it is damaged or cut short after {clock(video.time)}, of {clock(round(video.duration))}."
        return [*frames, Unread(source.name, UnreadableError(source.path, cause))]
    if not frames and Sight.EMPTY in sights:
        raise UnreadableError(source.path, "wherever the slide rests, the view is dark or shows only glass.")
    if not frames:
        raise UnreadableError(source.path, "the slide never rests in it. Stop on each field for half a second.")
    return frames


def _looked_at(path: Path, video: Video) -> Iterator[tuple[int, np.ndarray]]:
    last = -math.inf
    for time in video.times():
        _check_length(path, time)
        if time - last >= _BETWEEN_LOOKS:
            last = time
            yield time, video.pixels()


def _check_length(path: Path, milliseconds: float) -> None:
    if milliseconds > MAX_MINUTES * 60_000:
        raise UnreadableError(path, f"it is over the limit of {MAX_MINUTES} minutes. Cut it into parts.")
