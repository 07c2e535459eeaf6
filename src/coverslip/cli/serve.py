import sys
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

import coverslip
from coverslip.cli.terminal import say


def serve(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of cases. It is made if it is missing.")],
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free one.")] = 8765,
    lab: Annotated[Path | None, typer.Option(metavar="FILE", help="The lab's file. [default: DIR/lab.toml]")] = None,
    watch: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where the camera saves to. [default: DIR/from-camera]")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Review cases in the browser: add photographs, correct, sign, and teach the model."""

    def ready(address: str) -> None:
        say(f"Open {address}\nOnly this machine can, and only with that whole address. Ctrl-C stops it.")
        if browser and sys.stdout.isatty():
            webbrowser.open(address)
        sys.stdout.flush()

    coverslip.serve(folder, port, lab=lab, watch=watch, on_ready=ready)
