import json

import pytest
from fhir.resources.R4B.bundle import Bundle
from reports import PATIENT, revised
from serving import made_up_case
from summaries import UNPROVEN

from coverslip.cases.signatures import Amendment
from coverslip.report.case.exports.fhir import bundle
from coverslip.report.case.tasks import report_of

AMENDED = {"amendment": Amendment(1, "2026-01-01T09:00:00+00:00", [])}


def validated(result):
    """Its report, and its observations by their names. R4B did not change these resources from R4."""
    document = bundle(report_of(result))
    text = json.dumps(document)
    assert Bundle.model_validate_json(text).model_dump(mode="json").keys() == document.keys()
    assert not any(empty in text for empty in ("null", '""', "[]", "{}"))
    assert text.count("urn:uuid:") == sum(text.count(entry["fullUrl"]) for entry in document["entry"])
    report, *others = (entry["resource"] for entry in document["entry"])
    return report, {entry["code"]["text"]: entry for entry in others if entry["resourceType"] == "Observation"}


@pytest.mark.parametrize(
    ("conclusion", "options", "status"),
    [(None, {}, "preliminary"), ("HSIL", {}, "final"), ("HSIL", AMENDED, "amended")],
)
def test_the_status_follows_the_signature(conclusion, options, status):
    result = revised(made_up_case("pap", ["HSIL"]), conclusion, reviewed=[1], info=PATIENT, **options)
    report, observations = validated(result)
    assert {entry["status"] for entry in (report, *observations.values())} == {status}
    assert report["conclusion"].startswith(result.summary.conclusion.text)
    assert ("supersedes version 1" in report["conclusion"]) == (status == "amended")
    assert report["code"]["coding"] == [{"system": "http://loinc.org", "code": "47528-5"}]
    assert (report["identifier"][0]["value"], report["effectiveDateTime"]) == ("C27-118", "2025-12-30")


def test_a_class_that_is_not_assessed_is_no_zero():
    case = made_up_case("nasal", *[["neutrophil", "epithelial"]] * 10)
    _, observations = validated(revised(case, weak={"mast cell": UNPROVEN}, info={"birth_date": "03/04/1970"}))
    assert observations["neutrophil"]["valueQuantity"] == {"value": 10}
    assert observations["eosinophil"]["valueQuantity"] == {"value": 0}
    assert observations["neutrophil: grade"]["valueString"] == "3+, provisional"
    assert "valueQuantity" not in observations["mast cell"] and "dataAbsentReason" in observations["mast cell"]


@pytest.mark.parametrize(
    ("assay", "content", "conclusion"), [("pap", ["HSIL"], "NILM"), ("oscc", "oscc", "no-carcinoma")]
)
def test_no_observation_contradicts_the_signer(assay, content, conclusion):
    case = made_up_case(assay, content)
    assert any("flagged" in name for name in validated(case)[1])
    _, observations = validated(revised(case, conclusion, reviewed=[1]))
    assert not any("flagged" in name or "HSIL" in name for name in observations)


def test_a_conclusion_in_her_own_words_is_given_once():
    report, _ = validated(revised(made_up_case("oscc", "normal"), "other", "An ulcer\nRepeat the biopsy."))
    assert report["conclusion"].startswith("An ulcer.\n\nRepeat the biopsy.")
