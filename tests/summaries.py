"""Made-up fields without pictures, and their summary."""

from dataclasses import replace

import numpy as np

from coverslip import load_assay
from coverslip.assays.form import Verdict
from coverslip.assays.rules import Evidence
from coverslip.assays.summary import Rules
from coverslip.core.field import Field
from coverslip.core.findings import Findings

PROVEN = Evidence(100, 0.9)
UNPROVEN = Evidence(5, 0.2)


def field_of(assay, content=(), score=0.8, **attributes):
    """`content` lists its cells' classes, with "!" after a reviewer's, or is one class for the whole field."""
    names = load_assay(assay).class_names
    cells = [] if isinstance(content, str) else content
    rows = np.arange(len(cells))
    corners = np.column_stack([rows % 20, rows // 20 % 15]) * 48.0 + 20
    scores = score * np.eye(len(names))[[names.index(cell.rstrip("!")) for cell in cells]]
    by = np.array(["reviewer" if cell.endswith("!") else "model" for cell in cells], "U8")
    objects = replace(Findings.predicted(names, np.hstack([corners, corners + 40]), scores), by=by)
    if isinstance(content, str):
        rest = (1 - score) / (len(names) - 1) if content in names else 1 / len(names)
        attributes |= {"label": content, "probabilities": {name: score if name == content else rest for name in names}}
    if "unfit" in attributes:
        attributes.setdefault("reason", attributes["unfit"])
    return Field("synthetic.jpg", 1024, 768, objects, **attributes)


def rules_of(assay, weak=None, flags=None):
    assay = load_assay(assay)
    evidence = dict.fromkeys(assay.class_names, PROVEN) | (weak or {})
    return Rules(assay=assay, evidence=evidence, flags=flags or {})


def summary_of(assay, *fields, weak=None, flags=None, confirmed=(), signed=None, **options):
    """A field is a `Field`, or its content. `signed` is the code of a signer's conclusion."""
    fields = [field if isinstance(field, Field) else field_of(assay, field) for field in fields]
    if signed:
        options["verdict"] = Verdict({"conclusion": [signed]})
    return rules_of(assay, weak, flags).summary(fields, confirmed, **options)
