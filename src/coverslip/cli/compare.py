from typing import Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, resumable, say, say_table, showing_progress, tell, tell_problems


def compare(
    dataset: options.Dataset,
    entries: Annotated[list[str], typer.Argument(metavar="RECIPE[:KEY=VALUE,...]...", help="What to compare.")],
    out: options.Out,
    assay: options.Assay = None,
    minutes: options.Minutes = None,
    epochs: options.Epochs = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Train each entry this many times.")] = 1,
    folds: Annotated[
        int | None, typer.Option(metavar="K", help="Score on K folds by patient, and leave the test split alone.")
    ] = None,
    by_image: Annotated[
        bool, typer.Option("--by-image", help="Split without regard to patients. It flatters.")
    ] = False,
    jobs: Annotated[int, typer.Option(metavar="N", help="Trainings at once, for a GPU or many cores.")] = 1,
    only: options.Only = None,
    grouping: options.Grouping = None,
    format_name: options.Format = None,
) -> None:
    """Train several recipes or settings on one split with one budget. The same command goes on where it stopped."""
    with resumable(), showing_progress() as progress:
        comparison = coverslip.compare(
            dataset,
            entries,
            out,
            assay,
            minutes=minutes,
            epochs=epochs,
            seeds=seeds,
            folds=folds,
            by_image=by_image,
            jobs=jobs,
            only=options.pairs("--only", only),
            grouping=grouping,
            format=format_name,
            progress=progress,
        )
    from coverslip.report.study import comparison as pages

    tell_problems(comparison.problems)
    for caution in comparison.cautions:
        tell(f"warning: {caution}")
    if comparison.folds:
        say_table(pages.folds_in_brief(comparison.folds))
        say()
    say_table(pages.rows_in_brief(comparison.rows))
    for line in pages.long_names(comparison.rows):
        say(line)
    say(f"Intervals, curves and fields: {comparison.page}")
    if comparison.failed or any(problem.unread for problem in comparison.problems):
        raise typer.Exit(INCOMPLETE)
