"""`--regions`: the model whose map is added to a case. Its assay keeps the choice, for a later analysis."""

from pathlib import Path

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError
from coverslip.files.shipped import bundled_models
from coverslip.inference.model import Model
from coverslip.inference.region_model import RegionModel
from coverslip.inference.storage import load_model
from coverslip.inference.tasks import TASKS

_NONE = "none"


def with_regions(assay: Assay, regions: Model | str | Path | None) -> Assay:
    """The assay with the user's choice in place of its own."""
    if regions is None:
        return assay
    if regions == _NONE:
        return assay.model_copy(update={"regions": None})
    if TASKS[assay.task].maps:
        raise CoverslipError(f'"{assay.name}" makes a map itself, and a case has only one. Leave out --regions.')
    folder = load_model(regions).folder
    name = folder.name if folder in bundled_models().values() else str(folder.absolute())
    return assay.model_copy(update={"regions": name})


def map_model(assay: Assay) -> RegionModel | None:
    if not assay.regions:
        return None
    model = load_model(assay.regions)
    if not isinstance(model, RegionModel):
        raise CoverslipError(
            f'The model "{model.card.name}" makes no map, since its task is "{model.assay.task}". '
            'Give --regions a model whose task is "regions", such as tumour.'
        )
    return model
