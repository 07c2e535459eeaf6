from pathlib import Path
from typing import Annotated

import typer

import coverslip
from coverslip.cli.terminal import INCOMPLETE, say, showing_progress, tell


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that holds the cases' reports.")],
    out: Annotated[Path, typer.Option(metavar="TABLE.csv", help="The table to write.")],
) -> None:
    """Write one row for each case: its patient, status, signer, conclusion and counts, as signed."""
    with showing_progress() as progress:
        done = coverslip.export(folder, out, progress=progress)
    unread = [row for row in done.rows if "message" in row]
    for row in unread:
        tell(f"warning: {row['message']}")
    signed = sum("signer" in row for row in done.rows)
    say(f"Cases: {len(done.rows):,}, of which signed: {signed:,}. Table: {done.table}")
    if unread:
        raise typer.Exit(INCOMPLETE)
