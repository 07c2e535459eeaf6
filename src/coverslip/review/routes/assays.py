"""The lab's own assays: making one from a list of class names, and taking it off the menus."""

from fastapi import FastAPI, Response

from coverslip.assays.assay import class_key
from coverslip.assays.storage import assay_for, write_assay
from coverslip.core.errors import CoverslipError
from coverslip.files.output import replacing
from coverslip.review.bodies import NewAssay
from coverslip.review.routes.answers import as_json
from coverslip.review.served_folder import ASSAYS, NotFoundError, ServedFolder, safe_name


def add_assays(app: FastAPI, served: ServedFolder) -> None:
    @app.post("/api/assays")
    def make(wanted: NewAssay) -> Response:
        name = safe_name(wanted.name)
        if class_key(name) in (class_key(path.stem) for path in served.assays().values()):
            raise CoverslipError(f'There is already an assay "{name}". Give this one another name.')
        _require_distinct(wanted.classes)
        assay = assay_for(name, wanted.classes, wanted.task)
        with replacing(served.root / ASSAYS / f"{name}.toml") as scratch:
            write_assay(assay, scratch)
        return as_json({"assay": f"{ASSAYS}/{name}"})

    @app.delete("/api/assays/{name}")
    def remove(name: str) -> Response:
        """Its file may have been added to by hand, so it is only hidden. Cases and models have their own copies."""
        if not (path := served.assays().get(f"{ASSAYS}/{name}")):
            raise NotFoundError(f'There is no assay "{name}".')
        path.replace(path.with_name(f".{path.name}"))
        return as_json({})


def _require_distinct(classes: list[str]) -> None:
    keys = [class_key(name) for name in classes]
    for name, key in zip(classes, keys, strict=True):
        if keys.count(key) > 1:
            raise CoverslipError(f'"{name}" is in the list twice. Capitals and spacing make no difference.')
