from typing import Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, say, showing_progress, tell, tell_problems


def convert(
    dataset: options.Dataset,
    to: Annotated[str, typer.Option(metavar="coco|voc|yolo|geojson", help="The format to write.")],
    out: options.Out,
    format_name: options.Format = None,
) -> None:
    """Copy a dataset into another label format."""
    with showing_progress() as progress:
        conversion = coverslip.convert(dataset, to.lower(), out, format=format_name, progress=progress)
    tell_problems(conversion.problems)
    for loss in conversion.lost:
        tell(f"warning: {loss}")
    say(f"Wrote {conversion.images} images with {conversion.objects} objects to {out}")
    if any(problem.unread for problem in conversion.problems):
        raise typer.Exit(INCOMPLETE)
