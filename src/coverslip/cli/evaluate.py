from typing import Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, say, say_table, showing_progress, tell, tell_problems

_ON_THE_PAGE_ONLY = {
    "ar",
    "miss_rate",
    "false_positives_per_image",
    "false_per_50_fields_without",
    "accuracy_when_sure",
}


def evaluate(
    dataset: options.Dataset,
    model: options.Model,
    out: options.Out,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="train, valid or test. [default: test]")] = None,
    scale: options.Scale = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Break the figures down by this column of groups.csv.")
    ] = None,
    grouping: options.Grouping = None,
    format_name: options.Format = None,
) -> None:
    """Measure a model on labelled images that it has not seen."""
    from coverslip.files.output import check_destination
    from coverslip.report.study.evaluation import FILES, figure, tables

    check_destination(out, FILES)
    with showing_progress() as progress:
        evaluation = coverslip.evaluate(
            dataset,
            model,
            split=split,
            scale=scale,
            by=by or (),
            grouping=grouping,
            format=format_name,
            progress=progress,
        )
    page, metrics = evaluation.save(out), evaluation.metrics
    tell_problems(evaluation.problems)
    if metrics["tuned_on"]:
        tell(f"warning: the model was tuned on {metrics['tuned_on']} of these images, so the figures flatter it.")
    if skipped := metrics["not_scored"]:
        tell(f"warning: {len(skipped)} not scored, such as {skipped[0]['file']}: {skipped[0]['reason']}.")
    for name in metrics.get("in_few_groups", ()):
        tell(f'warning: "{name}" comes from under three patients or slides, so the intervals are too narrow.')
    say(f"{metrics['model']['name']} on {metrics['images']} images of {metrics['dataset']} ({metrics['split']})")
    for table in tables(metrics, evaluation.scores.assay).values():
        keys = {key: heading for key, heading in table.columns.items() if key not in _ON_THE_PAGE_ONLY}
        rows = [[name, row["examples"], *(figure(key, row[key]) for key in keys)] for name, row in table.rows]
        say()
        say_table([["", "Labels", *keys.values()], *rows])
    if negatives := metrics.get("negatives"):
        false = negatives["false_positives_per_image"]
        say(f"False findings per image, in the {negatives['images']} with no label: {false:.2f}")
    say(f"Intervals, curves and mistakes: {page}")
    if any(problem.unread for problem in evaluation.problems):
        raise typer.Exit(INCOMPLETE)
