"""What the pages may send."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, StringConstraints
from pydantic import Field as Key

from coverslip.assays.assay import Task
from coverslip.cases.edits import Info, Line
from coverslip.core.schema import Schema

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class _Body(Schema):
    model_config = ConfigDict(defer_build=False)  # built at the first request, it makes FastAPI print warnings


class _OfResult(_Body):
    result: str  # the SHA-256 of the result.json that the page shows


class PageState(_OfResult):
    """What the page showed when its user acted."""

    seen: int = Key(ge=0, lt=2**63)  # the review's revision


class Edit(PageState):
    changes: dict[str, dict[str, Any] | None] = Key(default_factory=dict)


class Seen(_OfResult):
    keys: list[str] = Key(max_length=100_000)


class Draft(_Body):
    """What the signing dialog holds so far."""

    answers: dict[Line, Annotated[list[Line], Key(max_length=100)]] = Key(default_factory=dict, max_length=100)
    comment: Annotated[str, StringConstraints(strip_whitespace=True, max_length=5000)] = ""
    info: Info | None = None  # None leaves the details as they are


class Signing(Draft, PageState):
    name: Line
    language: Line | None = None
    earlier: list[str] = Key(default_factory=list, max_length=100)
    request: str = Key(default="", max_length=100)


class LabSettings(_Body):
    name: str = ""
    address: str = ""
    language: str = "en"
    paper: str = "a4"


class Listing(_Body):
    """Which cases of the worklist are asked for. Without a `limit`, all are."""

    search: str = Key(default="", max_length=200)
    show: Literal["all", "unsigned", "urgent", "signed"] = "all"
    assay: str = ""
    sort: Literal["urgency", "case", "patient", "status", "specimen", "date"] = "urgency"
    reverse: bool = False
    first: str = ""  # a case that leads, whatever the order
    start: int = Key(default=0, ge=0)
    limit: int | None = Key(default=None, gt=0)
    rescan: bool = True  # False while a search is typed, when the disk need not be asked again


class Checking(_Body):
    name: Text = ""  # of a new case
    info: Info = Key(default_factory=dict)
    but: str = ""  # the case that these details are of


class Binning(_Body):
    by: Text = ""
    reason: Text = ""


class Order(_Body):
    """To analyse a case with a model, or to prepare it for labelling by an assay."""

    model: str | None = None
    assay: str | None = None
    info: dict[Line, Line] = Key(default_factory=dict, max_length=20)
    mpp: float | None = Key(default=None, gt=0)
    scale: float | None = Key(default=None, gt=0)


class NewCase(_Body):
    name: Text = ""  # or else it is named after its details
    files: int = Key(gt=0)  # how many the page has shown
    order: Order


class NewCapture(_Body):
    name: Text = ""
    order: Order


class Missed(_Body):
    add: bool  # whether the photographs that came while no page watched are this case's


class Mending(_Body):
    result: str | None = None  # the SHA-256 of the result.json that the page shows
    order: Order | None = None  # None keeps the model and the scale
    remove: list[str] = Key(default_factory=list, max_length=5000)  # files, as the result names them
    upload: str = ""  # the key of one whose photographs are added
    files: int = Key(default=0, ge=0)  # how many of those the page has shown


class Adapting(_Body):
    name: Line
    model: str
    cases: list[str] = Key(min_length=1, max_length=100)
    normal: bool = False
    mpp: float | None = Key(default=None, gt=0)
    scale: float | None = Key(default=None, gt=0)


class NewAssay(_Body):
    name: Line
    task: Task = "detect"
    classes: list[Line] = Key(min_length=1, max_length=100)


class Lesson(_Body):
    name: Line
    model: str | None = None
    assay: str | None = None
    minutes: float = Key(default=5, gt=0, le=1440)
