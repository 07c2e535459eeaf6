from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, say, say_table, showing_progress, tell

if TYPE_CHECKING:
    from coverslip.report.analysis import Analysis

_MOST_NAMED = 20  # fields that are not counted


def analyze(
    case: Annotated[Path, typer.Argument(metavar="CASE", help="One specimen: a folder, a video or a slide.")],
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
    regions: options.Regions = None,
    keep_unfit: options.KeepUnfit = False,
    subfolders: options.Subfolders = False,
    lab: options.Lab = None,
    language: options.Language = None,
) -> None:
    """Count the cells of one specimen, or classify its fields, and write its report."""
    from coverslip.report.case.writing import check_report_folder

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
            regions=regions,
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
    from coverslip.assays.notes import field_notes
    from coverslip.report.case.live import live_text

    text = live_text(analysis)
    language = analysis.summary.language
    for caution in text["cautions"]:
        tell(f"warning: {caution}")
    names = {field.id: field.name for field in analysis.fields}
    left_out = [field for field in analysis.fields if field.status != "ok"]
    left_out.sort(key=lambda field: field.status != "unreadable")
    for field in left_out[:_MOST_NAMED]:
        tell(f"warning: {field.name} is not counted. {' '.join(field_notes(field, names=names))}")
    if len(left_out) > _MOST_NAMED:
        tell(f"warning: and {len(left_out) - _MOST_NAMED:,} more fields, which result.json lists.")
    if missing := language.untranslated():
        tell(f"warning: {language.name} lacks {len(missing):,} sentences, which stay in English: “{missing[0]}”, ...")
    say(f"{analysis.case}: {text['headline']}. {text['subline']}".strip())
    if text["classes"]:
        say_table([(row["name"], row["count"], row["percent"]) for row in text["classes"]])
    for name, value in text["map"]["rows"]:
        say(f"{name}: {value}")
    for line in filter(None, [text["emphasis"], *text["map"]["doubts"], *text["statements"]]):
        say(line)
    say(f"Report: {out / 'report.html'} and report.pdf")
