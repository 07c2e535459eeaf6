"""Calls `train` for the server, in a process of its own, and passes each of its callbacks on as a line of JSON."""

import json
import os
import signal
import sys
from typing import Any

import coverslip
from coverslip.core.errors import CoverslipError


def main(arguments: dict[str, Any]) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C stops the server and this, without a traceback
    server = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints is no message

    def send(**message: object) -> None:
        try:
            server.write(json.dumps(message) + "\n")
        except OSError:  # the server is gone
            os._exit(1)

    try:
        coverslip.train(
            **arguments,
            progress=lambda stage, fraction, remark: send(progress=[stage, float(fraction), remark]),
            on_problems=lambda problems: send(problems=[problem.to_json() for problem in problems]),
        )
    except CoverslipError as error:
        send(error=str(error))
        return 2
    except Exception as error:
        send(error=f"The training failed: {error!r}")
        raise
    return 0


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1])))
