"""`serve`: the review pages, on this machine alone."""

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from coverslip.core.errors import CoverslipError
from coverslip.files.output import check_destination, remove_scratch
from coverslip.language.lab import load_lab
from coverslip.review.app import application
from coverslip.review.guard import LOOPBACK, Guard
from coverslip.review.letterhead import LAB_FILE, Letterhead
from coverslip.review.served_folder import ServedFolder
from coverslip.workflows.batch_index import refresh_index


def serve(
    folder: str | Path,
    port: int = 8765,
    *,
    lab: str | Path | None = None,
    watch: str | Path | None = None,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Serve the pages on which cases are analysed, corrected and signed, until interrupted.

    Args:
        folder: Where the cases are kept. It is made if it is not there.
        port: The port on this machine, or 0 for any that is free.
        lab: The lab's file, which the browser can edit. By default it is lab.toml in `folder`.
        watch: The folder that the camera's own software saves to. By default it is from-camera in `folder`.
        on_ready: Is given the address to open, which holds the token.

    Example:
        coverslip.serve("reports", port=0)
    """
    folder = Path(folder)
    check_destination(folder, [])
    if lab:
        load_lab(lab)
    camera = Path(watch) if watch else None
    if camera:
        _check_camera(camera, folder)
    letterhead = Letterhead(Path(lab or folder / LAB_FILE).absolute())
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise CoverslipError(f"Port {port} cannot be used ({error.strerror}). Give another --port.") from error
    with listener:
        # Otherwise an answer's body waits for the browser to acknowledge its headers, which takes 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        folder.mkdir(parents=True, exist_ok=True)
        remove_scratch([folder])
        with suppress(CoverslipError, OSError):  # a table that was open when a case was signed
            refresh_index(folder)
        port = listener.getsockname()[1]
        token = secrets.token_urlsafe(24)
        app = application(ServedFolder(folder, camera), letterhead)
        config = uvicorn.Config(Guard(app, port, token), log_level="warning", ws="none")
        on_ready(f"http://{LOOPBACK}:{port}/?token={token}")
        uvicorn.Server(config).run([listener])


def _check_camera(camera: Path, folder: Path) -> None:
    if not camera.is_dir():
        raise CoverslipError(f"{camera} is not a folder. Give --watch the folder that the camera saves to.")
    if folder.resolve().is_relative_to(camera.resolve()):
        raise CoverslipError(f"{camera} holds the cases themselves. Give --watch a folder for the camera alone.")
