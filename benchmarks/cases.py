"""Times the review of stored cases: opening one, an edit, signing, the export and the worklist.

    python benchmarks/cases.py [--photographs 500 5000] [--fields 5000 50000] [--cases 1000 10000] [--cpu]

The cases are made up, of synthetic fields. Each function gives the seconds that one job takes, by its name, for a
size that the caller chooses. A server's are those of a request, from a client on the same machine. With `--cpu` they
are the server's own processor time, which holds on a busy machine too.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scans import write_slide
from serving import Server, made_up_case, made_up_slide

from coverslip.cases.saving import case_folder
from coverslip.images.synthetic import nasal_field

CELLS = {
    "nasal": ["neutrophil"] * 12 + ["eosinophil"] * 3 + ["epithelial?"] * 4,
    "pap": ["negative"] * 8 + ["LSIL", "ASC-US?"],
    "oscc": "normal",
}
EDITS = 20

Clock = Callable[[Server], float]


def wall_clock(_: Server) -> float:
    return time.perf_counter()


def processor_clock(server: Server) -> float:
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def time_case(root: Path, photographs: int, clock: Clock = wall_clock) -> dict[str, float]:
    with case_folder(made_up_case("nasal", *[CELLS["nasal"]] * photographs), root / "case"):
        pass  # a draft's reports are not needed
    with Server(root) as server:
        times = _opening_and_editing(server, "nasal", photographs, clock)
        return times | {"signing": _timed(server, clock, lambda: server.sign("case"))}


def time_slide(root: Path, fields: int, assay: str = "pap", clock: Clock = wall_clock) -> dict[str, float]:
    """The slide's file is small, since neither job reads its pixels."""
    root.mkdir(parents=True, exist_ok=True)
    slide = write_slide(root / "slide.tiff", np.tile(nasal_field(0), (2, 2, 1)))
    with case_folder(made_up_slide(slide, assay, [[CELLS[assay]] * 100] * (fields // 100)), root / "case"):
        pass
    with Server(root) as server:
        return _opening_and_editing(server, assay, fields, clock)


def time_worklist(root: Path, cases: int, clock: Clock = wall_clock) -> dict[str, float]:
    """Each case has 5 fields. Only at its very first start does a server have to read them all."""
    case = replace(made_up_case("nasal", *[CELLS["nasal"]] * 5), info={"patient_id": "P-NUMBER"})
    with case_folder(case, root / "0"):
        pass
    result = (root / "0" / "result.json").read_text()
    for number in range(1, cases):
        (root / str(number)).mkdir()
        (root / str(number) / "result.json").write_text(result.replace("NUMBER", str(number)))

    def request(url: str) -> float:
        return _timed(server, clock, lambda: server.http.get(url, timeout=None))

    with Server(root) as server:
        times = {"reading all cases once": request("/api/cases"), "export": request("/api/export.csv")}
    with Server(root) as server:
        return times | {
            "worklist after a start": request("/api/cases?limit=100"),
            "worklist": statistics.mean(request("/api/cases?limit=100") for _ in range(5)),
            "search": statistics.mean(request(f"/api/cases?limit=100&rescan=false&search=p-{n}") for n in range(5)),
        }


def _opening_and_editing(server: Server, assay: str, fields: int, clock: Clock) -> dict[str, float]:
    opening = _timed(server, clock, lambda: server.http.get("/api/cases/case", timeout=None))
    result = server.state("case")["result"]

    def edit(revision: int) -> float:
        field = 1 + revision * fields // EDITS
        change = {f"field/{field}": {"label": "oscc"}} if assay == "oscc" else {f"object/{field}/0": {"label": None}}
        return _timed(server, clock, lambda: server.send("case", "edit", result=result, seen=revision, changes=change))

    return {"opening": opening, "an edit": statistics.mean(map(edit, range(min(EDITS, fields))))}


def _timed(server: Server, clock: Clock, request: Callable) -> float:
    began = clock(server)
    request().raise_for_status()
    return clock(server) - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--photographs", type=int, nargs="*", default=[500, 5000])
    parser.add_argument("--fields", type=int, nargs="*", default=[5000, 50_000], help="of a slide")
    parser.add_argument("--assay", choices=CELLS, default="pap", help="of the slide")
    parser.add_argument("--cases", type=int, nargs="*", default=[1000, 10_000])
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    clock = processor_clock if options.cpu else wall_clock
    jobs = {
        "photographs": lambda root, size: time_case(root, size, clock),
        "fields": lambda root, size: time_slide(root, size, options.assay, clock),
        "cases": lambda root, size: time_worklist(root, size, clock),
    }
    for unit, job in jobs.items():
        for size in getattr(options, unit):
            with tempfile.TemporaryDirectory() as scratch:
                times = job(Path(scratch), size)
            print(f"{size:,} {unit}: " + "; ".join(f"{name} {seconds:.3f} s" for name, seconds in times.items()))


if __name__ == "__main__":
    main()
