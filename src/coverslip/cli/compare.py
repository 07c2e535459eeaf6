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
            grouping=grouping,
            format=format_name,
            progress=progress,
        )
    from coverslip.report.study.comparison import short_names
    from coverslip.report.study.evaluation import figure

    tell_problems(comparison.problems)
    for entry, reason in comparison.failed.items():
        tell(f"warning: {entry} did not train. {reason}")
    if not comparison.telling:
        tell("warning: Too few patients or images were scored to tell the entries apart.")
    names = [key.removesuffix(" verdict") for key in comparison.rows[0] if key.endswith(" verdict")][:2]
    short = short_names([row["entry"] for row in comparison.rows])
    rows = [
        [
            short.get(row["entry"], row["entry"]),
            *(f"{figure('', row[n])} ({row[f'{n} verdict']})" for n in names),
            row["milliseconds per field"],
        ]
        for row in comparison.rows
    ]
    say_table([["", *names, "ms per field"], *rows])
    for number, entry in enumerate(short, 1):
        say(f"[{number}] {entry}")
    say(f"Intervals, curves and fields: {comparison.page}")
    if comparison.failed or any(problem.unread for problem in comparison.problems):
        raise typer.Exit(INCOMPLETE)
