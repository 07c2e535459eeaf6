"""Progress, tables and messages. Results go to stdout and all else to stderr."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from coverslip.core.progress import Progress

if TYPE_CHECKING:
    from coverslip.datasets.dataset import Problem

REFUSED, INCOMPLETE, INTERRUPTED = 2, 3, 130
_LOG_SECONDS = 15
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # a file's name must not drive the terminal


def say(text: str = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(_CONTROLS.sub("?", text).encode(encoding, "replace").decode(encoding))


def tell(text: str) -> None:
    print(_CONTROLS.sub("?", text), file=sys.stderr, flush=True)


def say_table(rows: Sequence[Sequence[object]]) -> None:
    """The first column is set to the left, and the others to the right."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for first, *others in rows:
        cells = (str(cell).rjust(width) for cell, width in zip(others, widths[1:], strict=True))
        say("  ".join([str(first).ljust(widths[0]), *cells]).rstrip())


def tell_problems(problems: Sequence[Problem], most: int = 8) -> None:
    for problem in problems[:most]:
        tell(f"warning: {problem.file}: {problem.message}")
    if len(problems) > most:
        tell(f"warning: and {len(problems) - most} more, which `coverslip check` lists.")


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        tell("Interrupted. Run the same command again to go on.")
        raise SystemExit(INTERRUPTED) from None


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Bars on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich import console, progress

    columns = ("{task.description}", progress.BarColumn(), progress.TimeRemainingColumn(), "{task.fields[remark]}")
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def show(stage: str, fraction: float, remark: str) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=1, remark="")
            bars.update(tasks[stage], completed=fraction, remark=remark)

        yield show


class _Log:
    def __init__(self) -> None:
        self._stage, self._time = "", 0.0

    def __call__(self, stage: str, fraction: float, remark: str) -> None:
        if stage != self._stage or fraction == 1 or time.monotonic() - self._time > _LOG_SECONDS:
            self._stage, self._time = stage, time.monotonic()
            tell(f"{stage}: {fraction:.0%} {remark}".rstrip())
