"""Where training runs."""

import ctypes
import platform

import numpy as np
import torch

from coverslip.files.parallel import cores

_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4
_MANY_CORES = 4


def best_device() -> torch.device:
    if torch.cuda.is_available():
        torch.set_float32_matmul_precision("high")
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def memory_format(device: torch.device) -> torch.memory_format:
    """Channels last is the faster. On Apple GPUs, torch gave BatchNorm wrong gradients in it until mid-2026."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last


def as_batch(pixels: np.ndarray, device: torch.device) -> torch.Tensor:
    """Images on the device. A convolution's output takes its input's layout, so they too are in `memory_format`."""
    images = torch.from_numpy(pixels).to(device)
    if memory_format(device) == torch.channels_last:
        return images
    return images.permute(0, 3, 1, 2).contiguous().permute(0, 2, 3, 1)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device multiplies in it natively. Where that is only emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def has_spare_core(device: torch.device) -> bool:
    """Whether examples are best prepared ahead. On a few cores, the network already keeps all of them busy."""
    return device.type != "cpu" or torch.get_num_threads() >= _MANY_CORES


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return "Apple GPU"
    threads = min(cores(), torch.get_num_threads())
    return f"{threads} CPU {'core' if threads == 1 else 'cores'}, {platform.machine()}"


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's tensors back to the kernel, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
