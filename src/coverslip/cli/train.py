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
    folds: Annotated[
        int | None, typer.Option(metavar="K", help="Tune and measure by cross-validation over train and valid.")
    ] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="MODEL", help="A model to train on from.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides the splits and every random choice.")] = 0,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A recipe's setting.")
    ] = None,
    only: options.Only = None,
    grouping: options.Grouping = None,
    mpp: Annotated[float | None, typer.Option(metavar="M", help="The images' microns per pixel.")] = None,
    mpp_estimated: Annotated[bool, typer.Option("--mpp-estimated", help="That pixel size is an estimate.")] = False,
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
            folds=folds,
            start=start,
            seed=seed,
            settings=options.pairs("--set", settings),
            only=options.pairs("--only", only),
            grouping=grouping,
            format=format_name,
            mpp=mpp,
            mpp_estimated=mpp_estimated,
            credit=credit,
            terms=terms,
            progress=progress,
            on_problems=warn,
        )
    _say_model(model)
    if any(problem.unread for problem in problems):
        raise typer.Exit(INCOMPLETE)


def _say_model(model: Model) -> None:
    from coverslip.report.study import training as pages
    from coverslip.workflows.teaching import outcome

    card = model.card
    trained = outcome(model.folder)
    say(pages.title(card))
    say_table(pages.quality_table(card))
    if parts := pages.parts_table(card):
        say()
        say_table(parts)
    for remark in pages.remarks(card):
        say(remark)
    if against := trained["against"]:
        say(f"\nAgainst {against['old_model']}, on {against['images']} held-out images:")
        for table in pages.against_tables(against):
            say_table(table)
            say()
    for caution in trained["cautions"]:
        say(f"! {caution}")
    say(f"Model: {model.folder}, with its assay in assay.toml and its learning curves in curves.png")
