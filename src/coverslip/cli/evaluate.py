from typing import Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, say, say_table, showing_progress, tell, tell_problems


def evaluate(
    dataset: options.Dataset,
    model: options.Model,
    out: options.Out,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="train, valid or test. [default: test]")] = None,
    scale: options.Scale = None,
    format_name: options.Format = None,
) -> None:
    """Measure a model on labelled images that it has not seen."""
    from coverslip.files.output import check_destination
    from coverslip.report.evaluation import FILES, figure, measured_rows

    check_destination(out, FILES)
    with showing_progress() as progress:
        evaluation = coverslip.evaluate(dataset, model, split=split, scale=scale, format=format_name, progress=progress)
    page, metrics = evaluation.save(out), evaluation.metrics
    tell_problems(evaluation.problems)
    if metrics["tuned_on"]:
        tell(f"warning: the model was tuned on {metrics['tuned_on']} of these images, so the figures flatter it.")
    if skipped := metrics["not_scored"]:
        tell(f"warning: {len(skipped)} not scored, such as {skipped[0]['file']}: {skipped[0]['reason']}.")
    say(f"{metrics['model']['name']} on {metrics['images']} images of {metrics['dataset']} ({metrics['split']})")
    keys = {"ap50": "AP50", "ap50_95": "AP50-95", "precision": "precision", "recall": "recall", "count_error": "count"}
    rows = [[name, row["examples"], *(figure(key, row[key]) for key in keys)] for name, row in measured_rows(metrics)]
    say_table([["", "labels", *keys.values()], *rows])
    say(f"Intervals, curves and mistakes: {page}")
    if any(problem.unread for problem in evaluation.problems):
        raise typer.Exit(INCOMPLETE)
