"""Copies the photographs that the camera's software saves into the case that is open."""

import hashlib
import threading
import time
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.files.output import sha256
from coverslip.images.watched_folder import Arrival, WatchedFolder, is_completion
from coverslip.review.served_folder import ServedFolder, safe_name
from coverslip.workflows.capturing import Capture, Shot

_OWNER = ".watching"  # in the served folder: the case that the camera's folder goes to, since this file was written
_LONGEST_GAP = 120  # seconds between two looks. A browser lets a hidden page ask once a minute.
_LAST_LOOKS = 3  # at the folder before a case is finished
_BETWEEN_LOOKS = 0.15  # seconds


class Watching:
    """Nothing is taken unless a page asks. What came while none did is `missed`, until she says whose it is."""

    def __init__(self, served: ServedFolder, name: str, capture: Capture) -> None:
        self.folder: WatchedFolder | None = None
        self.missed: list[Path] = []
        self._served = served
        self._owner = served.root / _OWNER
        self._name = name
        self._capture = capture
        self._copies: dict[Path, Path] = {}
        self._looked = time.time()
        self._stopped = False
        self._lock = threading.RLock()
        if self.was_interrupted:
            self.start()
        else:
            self._owner.unlink(missing_ok=True)

    @property
    def was_interrupted(self) -> bool:
        return self._owner.is_file() and self._owner.read_bytes() == self._name.encode()

    def start(self) -> None:
        with self._lock:
            gap = time.time() - self._looked
            self._looked = time.time()
            if self._stopped or (self.folder and gap < _LONGEST_GAP):
                return
            self._served.camera.mkdir(exist_ok=True)
            self.folder = WatchedFolder(self._served.camera)
            if self.was_interrupted:
                since = self.folder.changed_since(self._owner.stat().st_mtime_ns)
                known = self._checksums()
                self.missed = [path for path in since if sha256(path) not in known]
            if not self.missed:
                self.settle(add=False)

    def settle(self, add: bool) -> None:
        """Whether the missed photographs are this case's."""
        with self._lock:
            if add and self.folder:
                self.folder.include(self.missed)
            self.missed = []
            if not add:
                self._owner.unlink(missing_ok=True)
                self._owner.write_bytes(self._name.encode())

    def stop(self) -> None:
        """Waits for a photograph that is being copied."""
        with self._lock:
            self.folder = None
            self._stopped = True

    def take_arrivals(self) -> list[Shot]:
        with self._lock:
            arrivals = self.folder.arrivals() if self.folder else ()
            return [shot for arrival in arrivals for shot in self._take(arrival)]

    def finish(self) -> None:
        """Refuses while a photograph may still be on its way."""
        with self._lock:
            if not self.folder:
                return
            self.start()
            if self.missed:
                raise CoverslipError("Say first, under “Camera's folder”, whether its new photographs are this case's.")
            for _ in range(_LAST_LOOKS):
                self.take_arrivals()
                if not self.folder.waiting:
                    self.stop()
                    self._owner.unlink(missing_ok=True)
                    return
                time.sleep(_BETWEEN_LOOKS)
            raise CoverslipError(f"{self.folder.waiting[0].name} is still being written. Try again in a moment.")

    def _take(self, arrival: Arrival) -> list[Shot]:
        if hashlib.sha256(arrival.content).hexdigest() in self._checksums():
            return []
        copy = self._capture.store(safe_name(arrival.path.name), arrival.content)
        earlier = self._copies.get(arrival.path)
        if earlier and earlier != copy and earlier.exists() and is_completion(arrival.content, earlier.read_bytes()):
            self._capture.remove(earlier)
        self._copies[arrival.path] = copy
        return self._capture.add([copy])

    def _checksums(self) -> set[str]:
        return {shot.page.field.checksum for shot in self._capture.shots}
