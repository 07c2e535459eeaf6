from pathlib import Path
from typing import Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, say, say_table, showing_progress, tell


def adapt(
    cases: Annotated[
        list[Path], typer.Argument(metavar="CASE...", help="Folders of photographs, slides, or reports' folders.")
    ],
    model: options.Model,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The new model's folder.")],
    normal: Annotated[bool, typer.Option("--normal", help="All these cases are known to be normal.")] = False,
    scale: options.Scale = None,
    mpp: options.Mpp = None,
) -> None:
    """Set a model up for this lab's microscope, from a few of its cases."""
    with showing_progress() as progress:
        adaptation = coverslip.adapt(cases, model, out, normal=normal, scale=scale, mpp=mpp, progress=progress)
    say_table(adaptation.table)
    for change in adaptation.changes:
        say(change)
    for caution in adaptation.cautions:
        tell(f"warning: {caution}")
    say(f"Model: {out}. Use it with --model {out}")
    if adaptation.unreadable:
        raise typer.Exit(INCOMPLETE)
