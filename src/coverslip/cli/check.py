from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import coverslip
from coverslip.cli import options
from coverslip.cli.terminal import INCOMPLETE, say, say_table, showing_progress

if TYPE_CHECKING:
    from coverslip.workflows.checking import Check

_MOST_PRINTED = 100


def check(
    dataset: options.Dataset,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON. The page is then written only with --out.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the contact sheet goes. [default: check-report]")
    ] = None,
    assay: Annotated[str | None, typer.Option(metavar="NAME|FILE", help="Count in this assay's classes.")] = None,
    format_name: options.Format = None,
) -> None:
    """Count a dataset's labels, draw them, and list its problems."""
    with showing_progress() as progress:
        checked = coverslip.check(dataset, assay=assay, format=format_name, progress=progress)
    if as_json:
        if out:
            checked.save(out)
        say(json.dumps(checked.to_json(), indent=1))
    else:
        _say_facts(checked)
        say(f"\nContact sheet: {checked.save(out or 'check-report')}")
    if checked.problems:
        raise typer.Exit(INCOMPLETE)


def _say_facts(checked: Check) -> None:
    from coverslip.report.study.check import class_table, overview

    facts = checked.to_json()
    say(overview(facts) + "\n")
    say_table(class_table(checked.dataset, facts))
    problems = facts["problems"]
    say(f"\nProblems: {len(problems) or 'none'}")
    for problem in problems[:_MOST_PRINTED]:
        say(f"  {problem['file']}: {problem['message']}")
    if len(problems) > _MOST_PRINTED:
        say(f"  and {len(problems) - _MOST_PRINTED} more, which --json lists.")
