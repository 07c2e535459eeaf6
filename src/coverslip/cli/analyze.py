from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, say, say_table, showing_progress, tell

if TYPE_CHECKING:
    from coverslip.report.analysis import Analysis


def analyze(
    case: Annotated[Path, typer.Argument(metavar="CASE", help="One specimen: its photographs' folder, or a slide.")],
    model: options.Model,
    out: options.Out,
    min_score: options.MinScore = None,
    scale: options.Scale = None,
    mpp: options.Mpp = None,
    info: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Printed in the report, as in patient_id=123.")
    ] = None,
    assay: options.Rules = None,
    grouping: options.FlagBy = None,
    keep_unfit: options.KeepUnfit = False,
    subfolders: options.Subfolders = False,
    lab: options.Lab = None,
    language: options.Language = None,
) -> None:
    """Count the cells of one specimen, or classify its fields, and write its report."""
    from coverslip.report.case_files import check_report_folder

    check_report_folder(out)
    with showing_progress() as progress:
        analysis = coverslip.analyze(
            case,
            model,
            min_score=min_score,
            scale=scale,
            mpp=mpp,
            info=options.pairs("--info", info),
            assay=assay,
            grouping=grouping,
            keep_unfit=keep_unfit,
            subfolders=subfolders,
            lab=lab,
            language=language,
            progress=progress,
        )
    analysis.save(out)
    say_result(analysis, out)
    if analysis.unreadable:
        raise typer.Exit(INCOMPLETE)


def say_result(analysis: Analysis, out: Path) -> None:
    from coverslip.report.wording import worded

    text = worded(analysis)
    for caution in text["cautions"]:
        tell(f"warning: {caution}")
    for field in text["left_out"]:
        tell(f"warning: {field['name']} is not counted. {field['reason']}")
    say(f"{analysis.case}: {text['headline']}. {text['subline']}")
    say_table([(row["name"], row["count"], row["percent"]) for row in text["classes"]])
    for line in filter(None, [text["emphasis"] or text.get("grades_note"), *text["statements"]]):
        say(line)
    say(f"Report: {out / 'report.html'} and report.pdf")
