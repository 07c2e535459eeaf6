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
    if conversion.set_aside:
        say(f"The format needs a valid split, so {conversion.set_aside} of the training images were set aside for it.")
    elif conversion.set_aside == 0:
        tell("warning: No image could be spared for a valid split, so the training images stand in for it.")
    say(f"Wrote {conversion.images} images with {conversion.objects} objects to {out}")
    if any(problem.unread for problem in conversion.problems):
        raise typer.Exit(INCOMPLETE)
