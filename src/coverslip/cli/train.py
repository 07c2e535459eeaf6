from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, resumable, say, say_table, showing_progress, tell_problems

if TYPE_CHECKING:
    from coverslip.datasets.dataset import Problem
    from coverslip.inference.model import Model


def train(
    datasets: Annotated[list[Path], typer.Argument(metavar="DATASET...", help="Folders of images and labels.")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model's folder.")],
    assay: options.Assay = None,
    recipe: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the assay's.")] = None,
    minutes: options.Minutes = None,
    epochs: options.Epochs = None,
    start: Annotated[str | None, typer.Option("--from", metavar="MODEL", help="A model to train on from.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides the splits and every random choice.")] = 0,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A recipe's setting.")
    ] = None,
    grouping: options.Grouping = None,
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

    with resumable(), showing_progress() as progress:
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
    _say_model(model)
    _say_old_against_new(model)
    if any(problem.unread for problem in problems):
        raise typer.Exit(INCOMPLETE)


def _say_model(model: Model) -> None:
    from coverslip.inference.card import ObjectCard
    from coverslip.report.study.evaluation import figure

    card = model.card
    say(
        f"Trained on {card.data.images} images for {card.training.epochs:g} epochs. On {card.quality.images} set aside:"
    )
    rows = [
        [name, q.examples, figure("", q.recall), figure("", q.precision), f"{card.thresholds[name]:.2f}"]
        for name, q in card.quality.classes.items()
    ]
    say_table([["", "labels", "recall", "precision", "threshold"], *rows])
    if isinstance(card, ObjectCard):
        say(f"Mean AP50: {figure('', card.quality.ap50)}")
        if flagging := card.flagging_for(card.assay):
            recall, false = figure("", flagging.overall.recall), flagging.overall.false_flags_per_field
            say(f"Cells are flagged from {flagging.threshold:.2f}: recall {recall}, {false:.1f} false flags per field")
    say(f"Model: {model.folder}, with its assay in assay.toml and its learning curves in curves.png")


def _say_old_against_new(model: Model) -> None:
    from coverslip.files.reading import read_json
    from coverslip.report.study.evaluation import figure
    from coverslip.workflows.teaching import AGAINST_PARENT

    if (model.folder / AGAINST_PARENT).exists():
        against = read_json(model.folder / AGAINST_PARENT)
        caveat = "" if against["split"] == "test" else ", which the new model was tuned on"
        say(f"Against {against['old_model']}, on {against['images']} held-out images{caveat}:")
        cells = {
            side: {n: f"{figure('', f['value'])} ({f['verdict']})" for n, f in against[side].items()}
            for side in ("old", "new")
        }
        say_table([["", *cells["old"]], *([side, *row.values()] for side, row in cells.items())])
