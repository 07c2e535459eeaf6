"""Carries out many jobs, in turn or several at once."""

import multiprocessing
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.files.parallel import cores
from coverslip.files.shipped import CARD
from coverslip.training.job import Job


def fit_all(jobs: Sequence[Job], at_once: int, progress: Progress) -> dict[Path, str]:
    """Train those whose model is not there yet. Returns why each that failed did, by its folder."""
    waiting = list({job.out: job for job in jobs if not (job.out / CARD).exists()}.values())
    errors: dict[Path, str | None] = {}
    if at_once == 1:
        for number, job in enumerate(waiting, 1):
            errors[job.out] = _fit(job, None, _named(progress, f"{job.recipe}, {number} of {len(waiting)}"))
    elif waiting:
        with ProcessPoolExecutor(at_once, multiprocessing.get_context("spawn")) as pool:
            running = {pool.submit(_fit, job, max(1, cores() // at_once), silent): job for job in waiting}
            progress("Training", 0, f"0 of {len(waiting)}")
            for done, future in enumerate(as_completed(running), 1):
                errors[running[future].out] = future.result()
                progress("Training", done / len(waiting), f"{done} of {len(waiting)}")
    return {out: error for out, error in errors.items() if error}


def _fit(job: Job, threads: int | None, progress: Progress) -> str | None:
    import torch

    from coverslip.training.fit import fit

    if threads:
        torch.set_num_threads(threads)
    try:
        fit(replace(job, began=time.monotonic()), progress)
    except CoverslipError as error:
        return str(error)
    except (RuntimeError, MemoryError) as error:  # on a CPU, torch has no narrower name for a lack of memory
        return f"{type(error).__name__}: {error}"
    return None


def _named(progress: Progress, name: str) -> Progress:
    return lambda stage, fraction, remark: progress(f"{stage} ({name})", fraction, remark)
