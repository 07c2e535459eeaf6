"""Kills the review server with SIGKILL in a stream of edits, and checks that no acknowledged edit is lost.

    python benchmarks/review_kills.py [--kills 100] [--seed 0]

It needs the extra dev. Each edit adds two cells, so an edit that was stored in part shows too. Only the edit
that was under way at a kill may be stored without having been acknowledged. The status is 1 if a check fails.
"""

import argparse
import random
import sqlite3
import sys
import tempfile
import threading
from contextlib import closing, suppress
from pathlib import Path

import httpx

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from serving import Server, made_up_case

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--kills", type=int, default=100)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()


def edit(number):
    cell = {"label": "eosinophil", "box": [number % 500, 10, number % 500 + 40, 50]}
    return {f"object/{field}/{number}": cell for field in (1, 2)}


def checked_state(server, acknowledged):
    state = server.state("case")
    stored = state["revision"]
    wanted = {key: value for number in range(1, stored + 1) for key, value in edit(number).items()}
    if stored not in (acknowledged, acknowledged + 1):
        sys.exit(f"{acknowledged} edits were acknowledged, and {stored} are stored.")
    if state["changes"] != wanted or state["counts"]["eosinophil"] != len(wanted):
        sys.exit(f"The {stored} stored edits are not those that were sent.")
    return state


with tempfile.TemporaryDirectory() as scratch:
    folder, chance = Path(scratch) / "case", random.Random(options.seed)
    made_up_case("nasal", ["epithelial"], ["epithelial"]).save(folder)
    revision = answered = within_a_write = 0
    for _ in range(options.kills):
        with Server(scratch) as server, suppress(httpx.TransportError):
            state = checked_state(server, revision)
            revision, killer = state["revision"], threading.Timer(chance.uniform(0, 0.3), server.process.kill)
            while True:
                view = {"result": state["result"], "seen": revision}
                server.send("case", "edit", changes=edit(revision + 1), **view).raise_for_status()
                revision, answered = revision + 1, answered + 1
                if not killer.ident:
                    killer.start()
        within_a_write += (folder / "review.sqlite-journal").exists()
    with Server(scratch) as server:
        checked_state(server, revision)
    with closing(sqlite3.connect(folder / "review.sqlite")) as db:
        if (verdict := db.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
            sys.exit(f"The review is damaged: {verdict}")
    print(
        f"{options.kills} kills, {within_a_write} of them within a write: {answered:,} edits acknowledged, none lost."
    )
