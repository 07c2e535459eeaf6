"""Where training runs."""

import ctypes
import platform

import torch

from coverslip.files.parallel import cores

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def best_device() -> torch.device:
    if torch.cuda.is_available():
        torch.set_float32_matmul_precision("high")
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return "Apple GPU" if device.type == "mps" else f"{cores()} CPU cores, {platform.machine()}"


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's tensors back to the kernel, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
