from typing import Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, say, say_table, showing_progress, tell_problems


def evaluate(
    dataset: options.Dataset,
    model: options.Model,
    out: options.Out,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="train, valid or test. [default: test]")] = None,
    scale: options.Scale = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Break the figures down by this column of groups.csv.")
    ] = None,
    only: options.Only = None,
    grouping: options.Grouping = None,
    format_name: options.Format = None,
) -> None:
    """Measure a model on labelled images that it has not seen."""
    from coverslip.files.output import check_destination
    from coverslip.report.study.evaluation import FILES, title
    from coverslip.report.study.tasks import TASKS

    check_destination(out, FILES)
    with showing_progress() as progress:
        evaluation = coverslip.evaluate(
            dataset,
            model,
            split=split,
            scale=scale,
            by=by or (),
            only=options.pairs("--only", only),
            grouping=grouping,
            format=format_name,
            progress=progress,
        )
    page = evaluation.save(out)
    metrics = evaluation.metrics
    task = TASKS[metrics["task"]]
    tell_problems(evaluation.problems)
    say(title(metrics))
    for caution in evaluation.cautions:  # they belong with the figures, wherever those are sent
        say(f"! {caution}")
    for table in task.tables(metrics, evaluation.scores.assay).values():
        say()
        say_table(table.in_brief())
    for remark in task.remarks(metrics):
        say(remark)
    say(f"Intervals, curves and mistakes: {page}")
    if any(problem.unread for problem in evaluation.problems):
        raise typer.Exit(INCOMPLETE)
