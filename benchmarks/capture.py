"""Capture, on real nasal fields that are filmed through a simulated camera.

python benchmarks/capture.py ../shared/data/nasal/test [server] [video] [camera]
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from overlap import pictures, smear_of
from playwright.sync_api import sync_playwright

import coverslip
from coverslip.images.glance import GLANCE_PIXELS, Glance
from coverslip.images.preview import fitted, jpeg
from coverslip.workflows.analysis import judge_for
from coverslip.workflows.capturing import Capture

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from camera import Camera, fake_camera, filmed, sweep, write_video
from serving import Server

SIZE = 1024, 768
COLUMNS = 3
ROWS = 2
RATE = 30  # frames a second, at which Chromium plays its fake camera

# The top left corner of a frame is black while the slide moves.
_TIMER = """() => {
  const video = document.querySelector("video");
  const corner = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  let rested = null;
  let moving = true;
  window.delays = [];
  video.requestVideoFrameCallback(function look(now) {
    corner.drawImage(video, 2, 2, 1, 1, 0, 0, 1, 1);
    const wasMoving = moving;
    moving = corner.getImageData(0, 0, 1, 1).data[0] < 20;
    rested = wasMoving && !moving ? now : rested;
    video.requestVideoFrameCallback(look);
  });
  let marked = 0;
  new MutationObserver(() => {
    const requests = performance.getEntriesByType("resource");
    const taken = requests.findLastIndex(({ name }) => name.includes("/frame?"));
    if (taken > marked) {
      marked = taken;
      const glance = requests.slice(0, taken).findLast(({ name }) => name.includes("/glance?"));
      const shown = 1000 * new URL(glance.name).searchParams.get("seconds");
      window.delays.push([performance.now() - shown, rested && performance.now() - rested]);
    }
  }).observe(document.querySelector("#capture-marks"), { childList: true });
  performance.setResourceTimingBufferSize(100000);
}"""


def described(result: coverslip.Result) -> str:
    area = sum(field.area for field in result.counted_fields)
    return f"{sum(result.counts.values())} objects in {area:.1f} fields, from {len(result.fields)} pictures"


def server(smear: np.ndarray, folder: Path) -> None:
    """Processor time for a look at a frame, for taking and reading one, and for the running counts."""
    capture = Capture(judge_for("nasal", None, None, None, None, None, False), folder.joinpath)
    seconds: dict[str, list[float]] = {"look": [], "take": [], "count": []}

    def timed(job: str, work: Callable, *arguments: object) -> Any:
        started = time.process_time()
        answer = work(*arguments)
        seconds[job].append(time.process_time() - started)
        return answer

    def look(small: bytes, number: int) -> str:
        return capture.look(Glance.from_jpeg(small), number / 10)[0]

    for number, frame in enumerate(filmed(Camera(SIZE, noise=3), smear, sweep(SIZE, COLUMNS, ROWS, 1), 10)):
        if timed("look", look, jpeg(fitted(frame, GLANCE_PIXELS)), number) == "new":
            timed("take", capture.take, jpeg(frame, 95))
            timed("count", capture.so_far, "a", {})
    for job, times in seconds.items():
        print(f"To {job}: median {1000 * np.median(times):.0f} ms, most {1000 * max(times):.0f} ms, of {len(times)}")


def video(smear: np.ndarray, folder: Path) -> None:
    """Each video covers the same fields as the photographs."""
    camera = Camera(SIZE, noise=3, vignetting=0.1)
    apart = sweep(SIZE, COLUMNS, ROWS, 1)
    print("Photographs:", described(coverslip.analyze([camera.shoot(smear, *at)[0] for at in apart], "nasal")))
    overlapping = sweep(SIZE, 2 * COLUMNS - 1, 2 * ROWS - 1, 0.5)
    for name, stops in ("There and back", apart + apart[::-1][1:]), ("By half a field", overlapping):
        path = write_video(folder / "sweep.mp4", filmed(camera, smear, stops, 10), 10)
        started = time.process_time()
        result = coverslip.analyze(path, "nasal")
        print(f"{name}, {len(stops)} stops: {described(result)}; {time.process_time() - started:.1f} s of CPU")


def stamped(camera: Camera, smear: np.ndarray) -> Iterator[np.ndarray]:
    rest = 1
    move = 0.3
    for number, frame in enumerate(filmed(camera, smear, sweep(SIZE, COLUMNS, ROWS, 1), RATE, rest, move)):
        if number % (round((rest + move) * RATE) - 1) >= rest * RATE:
            frame[:8, :8] = 0
        yield frame


def camera(smear: np.ndarray, folder: Path) -> None:
    """How long the marks take to appear: from the frame that is taken, and from when the slide stops."""
    arguments = fake_camera(folder / "camera.mjpeg", stamped(Camera(SIZE, noise=3, vignetting=0.1), smear))
    with Server(folder / "served") as served, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments).new_page()
        served.http.post("/api/captures", json={"name": "a", "order": {"model": "nasal"}}).raise_for_status()
        page.goto(served.address)
        page.goto(f"{served.base}/#/capture/a")
        page.get_by_role("button", name="Start taking fields").click()
        page.evaluate(_TIMER)
        page.locator(".capture-strip button").nth(COLUMNS * ROWS - 1).wait_for(timeout=120_000)
        delays = np.array(page.evaluate("window.delays")[1:], float) / 1000
    for name, seconds in zip(("the frame", "the stop"), delays.T, strict=True):
        print(f"From {name} to its marks: median {np.median(seconds):.2f} s, most {seconds.max():.2f} s")


def main() -> None:
    parts = {part.__name__: part for part in (server, video, camera)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("parts", nargs="*", help="all of them, unless some are named")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    smear = smear_of(pictures(options.photographs)[:12], SIZE, COLUMNS, ROWS)
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](smear, Path(folder))


if __name__ == "__main__":
    main()
