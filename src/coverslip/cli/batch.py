import logging
from pathlib import Path
from typing import Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, resumable, say, showing_progress, tell


def batch(
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="A folder with a subfolder or a slide for each case.")],
    model: options.Model,
    out: options.Out,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the work over this Dask scheduler's workers.")
    ] = None,
    min_score: options.MinScore = None,
    scale: options.Scale = None,
    mpp: options.Mpp = None,
    info: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Printed in every report.")] = None,
    assay: options.Rules = None,
    grouping: options.FlagBy = None,
    regions: options.Regions = None,
    keep_unfit: options.KeepUnfit = False,
    subfolders: options.Subfolders = False,
    lab: options.Lab = None,
    language: options.Language = None,
) -> None:
    """Analyse many cases, and write an index. The same command again does only what is missing or changed."""
    from coverslip.report.batch_index import overview

    logging.disable(logging.ERROR)  # Dask logs a traceback for each fault that is reported here in a line
    with resumable(), showing_progress() as progress:
        done = coverslip.batch(
            cases,
            model,
            out,
            scheduler=scheduler,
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
    for row in done.rows:
        if row.message or row.status != "done":
            tell(f"warning: {row.case}: {row.message or row.cautions}")
    if done.passed_over:
        tell(f"warning: photographs in no case's folder were not analysed, such as {done.passed_over[0]}.")
    say(f"{overview(done.rows)} Analysed in this run: {sum(row.fresh for row in done.rows):,}.")
    say(f"Index: {done.page} and cases.csv")
    if any(row.status != "done" for row in done.rows):
        raise typer.Exit(INCOMPLETE)
