"""`report.fhir.json`: a FHIR R4 Bundle with a DiagnosticReport and its Observations.

Only the kind of report, the categories, the units and the accession number are coded. All else is given as text.
"""

import datetime
import json
import uuid
from pathlib import Path
from typing import Any

from coverslip.assays.phrases import sentences
from coverslip.assays.signing import signing_of
from coverslip.report.case import signed
from coverslip.report.case.document import cautions_of, disclaimer_of, title_of
from coverslip.report.case.regions import MapReport
from coverslip.report.case.tasks.base import Measure, TaskReport

FILES: tuple[str, ...] = ("report.fhir.json",)
OCCASIONAL: tuple[str, ...] = ()

_HL7 = "http://terminology.hl7.org/CodeSystem"
_REPORT_CATEGORY = {"coding": [{"system": f"{_HL7}/v2-0074", "code": "LAB"}]}
_OBSERVATION_CATEGORY = {"coding": [{"system": f"{_HL7}/observation-category", "code": "laboratory"}]}
_ACCESSION = {"coding": [{"system": f"{_HL7}/v2-0203", "code": "ACSN"}]}
_UCUM = "http://unitsofmeasure.org"

Resource = dict[str, Any]


def write(report: TaskReport, folder: Path) -> None:
    (folder / FILES[0]).write_text(json.dumps(bundle(report), indent=1))


def bundle(report: TaskReport) -> Resource:
    result = report.result
    details = result.details
    entries = _Entries(report)
    patient = None
    if details.patient_id or details.patient_name or details.birth_date:
        patient = entries.add(
            "Patient",
            identifier=[{"value": details.patient_id}],
            name=[{"text": details.patient_name}],
            birthDate=_day(details.birth_date),
        )
    accession = details.accession and {"type": _ACCESSION, "value": details.accession}
    specimen = entries.add(
        "Specimen",
        identifier=[{"value": result.case}],
        accessionIdentifier=accession,
        subject=patient,
        collection={"collectedDateTime": _day(details.collected), "bodySite": {"text": details.site}},
    )
    signature = result.review.signature if result.review else None
    common = {
        "status": _status(report),
        "subject": patient,
        "effectiveDateTime": _day(details.collected),
        "issued": signature and signature.time,
    }
    measures = [Measure(label, text) for label, text in signed.answers(result)] + report.measures()
    measures += MapReport(report).measures()
    observations = [
        entries.add(
            "Observation",
            category=[_OBSERVATION_CATEGORY],
            code={"text": measure.name},
            specimen=specimen,
            **common,
            **_value(measure, report),
        )
        for measure in measures
    ]
    loinc = signing_of(report.assay).loinc
    conclusion = report.summary.conclusion
    entries.add(
        "DiagnosticReport",
        language=report.language.code,
        identifier=[accession, {"value": result.case}],
        category=[_REPORT_CATEGORY],
        code={"coding": [loinc and {"system": "http://loinc.org", "code": loinc}], "text": title_of(result)},
        performer=[{"display": result.lab.name}],
        resultsInterpreter=[signature and {"display": signature.name}],
        specimen=[specimen],
        result=observations,
        conclusion=_conclusion(report),
        conclusionCode=[{"text": conclusion.text}] if conclusion.by_signer else [],
        **common,
    )
    *others, diagnostic_report = entries.entries
    return {"resourceType": "Bundle", "type": "collection", "entry": [diagnostic_report, *others]}


def _status(report: TaskReport) -> str:
    if not (review := report.result.review):
        return "preliminary"
    return "amended" if review.amendment else "final"


def _conclusion(report: TaskReport) -> str:
    """All the sentences of the first page, since a system may show nothing else."""
    result = report.result
    conclusion = report.summary.conclusion
    review = result.review
    amended = []
    if review and review.amendment:
        amended = signed.amendment_notice(review.amendment, review.signature.number, report.language)
    paragraphs = [
        sentences(f"{conclusion.text.removesuffix('.')}.", conclusion.emphasis, conclusion.detail),
        signed.comment_of(result),
        sentences(*amended),
        sentences(*cautions_of(result), *(report.summary.unseen if review else report.limits())),
        disclaimer_of(result),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _value(measure: Measure, report: TaskReport) -> Resource:
    if measure.value is None:
        return {"dataAbsentReason": {"text": report.language.term(report.assay.wording.not_assessed)}}
    if isinstance(measure.value, str):
        return {"valueString": measure.value}
    quantity: Resource = {"value": measure.value, "comparator": ">=" if measure.at_least else None}
    if measure.unit:
        quantity |= {"unit": measure.unit.strip("{}"), "system": _UCUM, "code": measure.unit}
    return {"valueQuantity": quantity}


def _day(day: datetime.date | str) -> str | None:
    """A date that could mean several days is left out."""
    return day.isoformat() if isinstance(day, datetime.date) else None


class _Entries:
    """The same report always gets the same ids, and another version gets others."""

    def __init__(self, report: TaskReport) -> None:
        result = report.result
        checksums = [field.checksum for field in result.fields]
        signature = result.review and result.review.signature
        version = ascii([result.case, result.info, checksums, result.date, result.model_sha256, signature])
        self._seed = uuid.uuid5(uuid.NAMESPACE_OID, version)
        self.entries: list[Resource] = []

    def add(self, kind: str, /, **elements: Any) -> Resource:
        """Returns a reference to the new resource."""
        identifier = uuid.uuid5(self._seed, str(len(self.entries)))
        resource = {"resourceType": kind, "id": str(identifier), **_without_blanks(elements)}
        self.entries.append({"fullUrl": identifier.urn, "resource": resource})
        return {"reference": identifier.urn}


def _without_blanks(element: Any) -> Any:
    """FHIR allows no empty element."""
    blanks: tuple[Any, ...] = (None, "", [], {})
    if isinstance(element, dict):
        kept = {key: _without_blanks(value) for key, value in element.items()}
        return {key: value for key, value in kept.items() if value not in blanks}
    if isinstance(element, list):
        return [value for value in map(_without_blanks, element) if value not in blanks]
    return element
