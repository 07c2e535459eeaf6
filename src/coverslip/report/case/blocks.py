"""The parts of which a report is made. They hold finished words, so a template only lays them out."""

from __future__ import annotations

from dataclasses import dataclass, field

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Row:
    cells: list[str]
    color: str = ""  # of a swatch before the first cell
    strong: bool = False
    soft: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    align: str  # "l" or "r" for each column
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    anchor: str = ""
    kind: str = "table"


@dataclass(frozen=True)
class Text:
    title: str
    paragraphs: list[str]
    small: bool = True
    anchor: str = ""
    kind: str = "text"


@dataclass(frozen=True)
class ScaleBar:
    share: float  # of the picture's width
    label: str


@dataclass(frozen=True, eq=False)
class Picture:
    """The part `box` of field `number`, unless it brings its own `jpeg`."""

    number: int  # from 1
    box: Box
    is_cut_out: bool = False
    jpeg: bytes = b""
    title: str = ""
    lines: list[str] = field(default_factory=list)
    color: str = ""
    rings: list[list[list[float]]] = field(default_factory=list)  # to draw on it, in shares of its sides
    scale: ScaleBar | None = None
    target: str = ""  # the anchor of its place in the page
    weak: bool = False  # whether it shows an object that is not counted

    @property
    def aspect(self) -> float:
        x0, y0, x1, y1 = self.box
        return (x1 - x0) / (y1 - y0)


@dataclass(frozen=True)
class Gallery:
    title: str
    note: str
    pictures: list[Picture]
    across: int
    color: str = ""
    anchor: str = ""
    kind: str = "gallery"


Block = Table | Text | Gallery


@dataclass(frozen=True)
class Room:
    """How much of a case one medium shows."""

    printed: bool
    of_a_class: int  # pictures
    suspects: int  # pictures of each kind of suspicious cell
    fields: int  # pictures of whole fields, of each kind
    rows: int  # of a list


def filled(*blocks: Block | None) -> list[Block]:
    """Without those that have nothing to show."""
    return [block for block in blocks if block and _has_content(block)]


def _has_content(block: Block) -> bool:
    if isinstance(block, Table):
        return bool(block.rows or block.notes)
    return bool(block.paragraphs if isinstance(block, Text) else block.pictures)
