"""Reads the frames of a video. A frame is known by its time in milliseconds, which seeking cannot get wrong."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

import cv2
import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.core.field import VIDEO_SUFFIXES

# The decoder would also follow a playlist to other files, so it is given only these containers.
_SIGNATURES = [
    *((4, box) for box in (b"ftyp", b"moov", b"mdat", b"wide", b"free")),  # MP4 and QuickTime
    (8, b"AVI "),
    (0, b"\x1a\x45\xdf\xa3"),  # Matroska and WebM
    (0, b"\x30\x26\xb2\x75"),  # Windows Media
]
_LONGEST_CLIP = 4000  # milliseconds
_SEEK_AHEAD = 0, 1000, 10_000  # milliseconds. Where the frame rate varies, a seek may land late.

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # its complaints would fill the terminal


def is_video(path: PurePath) -> bool:
    """Whether a file is meant as a video. It may still be broken."""
    return path.suffix.lower() in VIDEO_SUFFIXES


class Video:
    def __init__(self, capture: cv2.VideoCapture) -> None:
        self._capture = capture
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate = capture.get(cv2.CAP_PROP_FPS)
        self.interval = 1000 / rate if rate > 0 else 0  # milliseconds from one frame to the next
        self.duration = max(capture.get(cv2.CAP_PROP_FRAME_COUNT), 0) * self.interval  # 0 if the file does not say
        self.time = 0  # of the frame that has been reached
        self.size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))

    def times(self) -> Iterator[int]:
        """Goes on from frame to frame."""
        while self._capture.grab():
            self.time = round(self._capture.get(cv2.CAP_PROP_POS_MSEC))
            yield self.time

    def pixels(self) -> np.ndarray:
        """Of the frame that has been reached, as upright RGB."""
        return cv2.cvtColor(self._capture.retrieve()[1], cv2.COLOR_BGR2RGB)

    def seek(self, time: int) -> None:
        self._capture.set(cv2.CAP_PROP_POS_MSEC, time)


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    try:
        stream = path.open("rb")
    except OSError as error:
        raise UnreadableError(path, f"{error.strerror}.") from error
    with stream:
        start = stream.read(16)
        if not any(start.startswith(signature, place) for place, signature in _SIGNATURES):
            other = "it is not an MP4, MOV, AVI, MKV, WebM or WMV video. Save it as one."
            raise UnreadableError(path, other if start else "the file is empty.")
        stream.seek(0)
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        capture = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        try:
            if not capture.isOpened():
                raise UnreadableError(path, "it is damaged, or its recording was not finished.")
            yield Video(capture)
        finally:
            capture.release()


def is_clip(path: Path) -> bool:
    """Whether it is a video as short as those that a phone keeps with its photographs."""
    if not is_video(path):
        return False
    try:
        with open_video(path) as video:
            return 0 < video.duration <= _LONGEST_CLIP
    except UnreadableError:
        return False


def read_frame(path: Path, time: int) -> np.ndarray:
    for ahead in (*_SEEK_AHEAD, time):
        with open_video(path) as video:
            if ahead < time:
                video.seek(time - ahead)
            if next((found for found in video.times() if found >= time), None) == time:
                return video.pixels()
    raise UnreadableError(path, f"it has no frame at {time / 1000} seconds.")
