from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, say, say_table, showing_progress, tell, tell_problems

if TYPE_CHECKING:
    from coverslip.datasets.dataset import Problem
    from coverslip.inference.model import Model

_INTERRUPTED = 130


def train(
    datasets: Annotated[list[Path], typer.Argument(metavar="DATASET...", help="Folders of images and labels.")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model's folder.")],
    assay: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="By default, one is made from the datasets' classes.")
    ] = None,
    recipe: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the assay's.")] = None,
    minutes: Annotated[float | None, typer.Option(metavar="N", help="The time to take. [default: 15]")] = None,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", help="Passes over the data, in place of --minutes.")
    ] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="MODEL", help="A model to train on from.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides the splits and every random choice.")] = 0,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A recipe's setting.")
    ] = None,
    grouping: Annotated[
        str | None, typer.Option(metavar="NAME", help="Learn the groups of one of the assay's groupings.")
    ] = None,
    mpp: Annotated[float | None, typer.Option(metavar="M", help="The images' microns per pixel.")] = None,
    credit: Annotated[str, typer.Option(metavar="TEXT", help="Who made the data, for the card.")] = "",
    terms: Annotated[str, typer.Option(metavar="TEXT", help="The data's terms of use, for the card.")] = "",
    format_name: options.Format = None,
) -> None:
    """Train a model on labelled images. After an interruption, the same command goes on."""
    problems: list[Problem] = []

    def warn(found: list[Problem]) -> None:
        problems.extend(found)
        tell_problems(found)

    try:
        with showing_progress() as progress:
            model = coverslip.train(
                datasets,
                out,
                assay,
                recipe=recipe,
                minutes=minutes,
                epochs=epochs,
                start=start,
                seed=seed,
                settings=options.pairs("--set", settings),
                grouping=grouping,
                format=format_name,
                mpp=mpp,
                credit=credit,
                terms=terms,
                progress=progress,
                on_problems=warn,
            )
    except KeyboardInterrupt:
        tell("Interrupted. Run the same command again to go on.")
        raise typer.Exit(_INTERRUPTED) from None
    _say_model(model)
    if any(problem.unread for problem in problems):
        raise typer.Exit(INCOMPLETE)


def _say_model(model: Model) -> None:
    from coverslip.report.evaluation import figure

    card = model.card
    say(
        f"Trained on {card.data.images} images for {card.training.epochs:g} epochs. On {card.quality.images} set aside:"
    )
    rows = [
        [name, q.examples, figure("ap50", q.ap50), figure("recall", q.recall), f"{card.thresholds[name]:.2f}"]
        for name, q in card.quality.classes.items()
    ]
    say_table([["", "labels", "AP50", "recall", "threshold"], *rows])
    say(f"Model: {model.folder}, with its assay in assay.toml and its learning curves in curves.png")
