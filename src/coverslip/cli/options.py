"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from coverslip.core.errors import CoverslipError

Dataset = Annotated[Path, typer.Argument(metavar="DATASET", help="A folder of images and their labels.")]
Model = Annotated[str, typer.Option(metavar="NAME|PATH", help="A bundled model, or a model's folder.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")]
Scale = Annotated[
    float | None,
    typer.Option(metavar="S", help="These images' pixels per training pixel. By default each shows one field."),
]
Mpp = Annotated[float | None, typer.Option(metavar="M", help="Microns per pixel, in place of --scale.")]
MinScore = Annotated[
    float | None, typer.Option(metavar="S", help="Count from this score, in place of the model's thresholds.")
]
Rules = Annotated[str | None, typer.Option(metavar="FILE", help="Report by these rules, not the model's.")]
FlagBy = Annotated[str | None, typer.Option(metavar="NAME", help="Flag cells by this grouping.")]
Regions = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Add this model's map, such as tumour, with areas and densities.")
]
KeepUnfit = Annotated[bool, typer.Option("--keep-unfit", help="Count dark, blurred and foreign fields too.")]
Subfolders = Annotated[bool, typer.Option("--subfolders", help="All of a case's subfolders are of one specimen.")]
Lab = Annotated[Path | None, typer.Option(metavar="FILE", help="The lab's letterhead, language and paper size.")]
Language = Annotated[str | None, typer.Option(metavar="CODE|FILE", help="Of the report: en, it, pt, or a .po file.")]
Format = Annotated[
    str | None,
    typer.Option("--format", metavar="NAME", help="The label format, or classes:COLUMN for a table's column."),
]
Minutes = Annotated[float | None, typer.Option(metavar="N", help="The time that a training takes. [default: 15]")]
Epochs = Annotated[int | None, typer.Option(metavar="N", help="Passes over the data, in place of --minutes.")]
Assay = Annotated[str | None, typer.Option(metavar="NAME|FILE", help="By default, one is made from the labels.")]
Grouping = Annotated[str | None, typer.Option(metavar="NAME", help="Take the groups of this grouping as the classes.")]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=VALUE", help="Use only these images, by groups.csv or as in magnification=400x."),
]


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    parsed: dict[str, str] = {}
    for text in texts or []:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise CoverslipError(f'{option} takes KEY=VALUE, and was given "{text}".')
        if parsed.setdefault(key, value) != value:
            raise CoverslipError(f'{option} gives "{key}" two values. Keep one.')
    return parsed
