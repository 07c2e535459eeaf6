from pathlib import Path

import coverslip
from coverslip.cli import options
from coverslip.cli.analyze import say_result
from coverslip.cli.terminal import showing_progress


def demo(out: options.Out = Path("demo-report")) -> None:
    """Draw a synthetic nasal case, and run the real model and report on it."""
    with showing_progress() as progress:
        analysis = coverslip.demo(out, progress)
    say_result(analysis, out)
