"""The throughput of one and of two one-core Dask workers, on many cases and on one slide. Linux only.

python benchmarks/cluster.py ../shared/data/nasal/test
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from distributed import Client, LocalCluster
from large_slides import fields_of, layout, write_slide

import coverslip

CASES, FIELDS = 12, 50


def main(photographs: Path, folder: Path) -> None:
    for case in range(CASES):
        (folder / "cases" / str(case)).mkdir(parents=True)
        for path in sorted(photographs.glob("*.jpg"))[case : case + FIELDS]:
            shutil.copy(path, folder / "cases" / str(case))
    for case in 0, 1:
        shutil.copytree(folder / "cases" / str(case), folder / "warming" / str(case))
    fields = fields_of(photographs)
    (folder / "slide").mkdir()
    write_slide(folder / "slide" / "a.tiff", fields, layout(len(fields), 30, 30, 0.5))

    seconds = {}
    for workers in 1, 2:
        cluster = LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        )
        with cluster, Client(cluster) as client:
            for core, address in zip(sorted(os.sched_getaffinity(0)), client.nthreads(), strict=False):
                client.run(pin, core, workers=[address])
            for name, scale in ("warming", None), ("cases", None), ("slide", 1):
                started, out = time.perf_counter(), folder / f"{name}-{workers}"
                done = coverslip.batch(folder / name, "nasal", out, scheduler=cluster.scheduler_address, scale=scale)
                seconds[name, workers] = time.perf_counter() - started
                assert {row.status for row in done.rows} == {"done"}
    for name in "cases", "slide":
        one, two = seconds[name, 1], seconds[name, 2]
        same = len({(folder / f"{name}-{workers}" / "cases.csv").read_bytes() for workers in (1, 2)}) == 1
        print(f"{name}: one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}×. The same results: {same}.")


def pin(core: int) -> None:
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), {core})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), Path(name))
