"""Wall time and peak memory of one command, on Linux or macOS."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def timed(command: Sequence[object], statuses: Sequence[int] = (0,)) -> Run:
    """Through a small process in between: a command's peak memory starts at that of whatever started it."""
    as_installed = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # pip compiles what it installs
    through = [sys.executable, __file__, *map(str, command)]
    done = subprocess.run(through, capture_output=True, text=True, env=as_installed)
    if done.returncode not in statuses:
        sys.exit(f"{command} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stderr.split()[-2:])
    return Run(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, done.stdout)


if __name__ == "__main__":
    started, status = time.perf_counter(), subprocess.call(sys.argv[1:])
    print("", time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
    sys.exit(status)
