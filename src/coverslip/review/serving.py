"""`serve`: the review pages, on this machine alone."""

import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from coverslip.core.errors import CoverslipError
from coverslip.files.output import check_destination
from coverslip.review.app import application
from coverslip.review.guard import LOOPBACK, Guard
from coverslip.review.shelf import Shelf


def serve(folder: str | Path, port: int = 8765, *, on_ready: Callable[[str], None] = print) -> None:
    """Serve the cases in `folder` until interrupted. `on_ready` is given the address, which holds the token."""
    folder = Path(folder)
    check_destination(folder, [])
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise CoverslipError(f"Port {port} cannot be used ({error.strerror}). Give another --port.") from error
    with listener:
        # Otherwise an answer's body waits for the browser to acknowledge its headers, which takes 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        folder.mkdir(parents=True, exist_ok=True)
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        config = uvicorn.Config(Guard(application(Shelf(folder)), port, token), log_level="warning", ws="none")
        on_ready(f"http://{LOOPBACK}:{port}/?token={token}")
        uvicorn.Server(config).run([listener])
