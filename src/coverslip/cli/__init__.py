"""The command line. Each command parses, calls one public function, and prints."""

import atexit
import gc
import sys
from typing import Annotated

import typer

import coverslip
from coverslip.cli import adapt, analyze, batch, check, compare, convert, demo, evaluate, export, listing, serve, train
from coverslip.cli.terminal import REFUSED, say, tell
from coverslip.core.errors import CoverslipError

app = typer.Typer(
    help="Find, type and count cells in microscope photographs. For research and decision support.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _say_version(asked: bool) -> None:
    if asked:
        say(f"coverslip {coverslip.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_say_version, help="Show the version.")] = False,
) -> None:
    pass


for command in (
    demo.demo,
    analyze.analyze,
    batch.batch,
    serve.serve,
    adapt.adapt,
    export.export,
    check.check,
    train.train,
    evaluate.evaluate,
    compare.compare,
    convert.convert,
):
    app.command()(command)
app.command("list")(listing.list_all)


def main() -> None:
    gc.set_threshold(100_000)  # imports and results are many small objects, and none of them is garbage
    atexit.register(gc.freeze)
    try:
        app(prog_name="coverslip")
    except CoverslipError as error:
        tell(f"error: {error}")
        sys.exit(REFUSED)
    except OSError as error:  # a path that the system itself turns down
        tell(f"error: {error.filename or 'a file'} cannot be used: {error.strerror or error}.")
        sys.exit(REFUSED)
