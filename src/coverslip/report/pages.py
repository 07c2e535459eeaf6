"""Renders a template into one self-contained page. Everything that is filled in is escaped."""

import base64
import functools
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from coverslip.core import outlines
from coverslip.core.findings import Outline

TEMPLATES = Path(__file__).parent / "templates"


def write_page(template: str, path: Path, **values: Any) -> None:
    with path.open("w", encoding="utf-8", errors="replace") as stream:
        stream.writelines(_environment().get_template(template).generate(values))


@functools.cache  # compiling a template takes as long as filling it
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([TEMPLATES, *TEMPLATES.parent.glob("*/templates")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )
    environment.globals["zip"] = zip
    environment.filters["jpeg_url"] = functools.partial(_data_url, "jpeg")
    environment.filters["png_url"] = functools.partial(_data_url, "png")
    return environment


def _data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def placed(box: ArrayLike, width: float, height: float) -> str:
    """CSS that lays a box over a picture of any displayed size."""
    x0, y0, x1, y1 = np.asarray(box).tolist()
    edges = y0 / height, 1 - x1 / width, 1 - y1 / height, x0 / width
    return "inset:" + " ".join(f"{edge:.2%}" for edge in edges)


def polygon(outline: Outline | None, box: ArrayLike) -> str:
    """An SVG path along an outline, or else along its box."""
    rings = [ring for part in outline or outlines.rectangle(np.asarray(box)) for ring in part]
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in ring.tolist()) + "Z" for ring in rings)
