import datetime
import unicodedata

import pytest

from coverslip.core.details import Details


@pytest.mark.parametrize("key", ["patient_id", "Patient ID", "patient", "PatientNumber", "patient-no.", "MRN"])
def test_the_patient_is_known_under_the_usual_keys_and_never_by_another_detail_of_hers(key):
    details = Details.of({"patient_sex": "F", key: " 17 "})
    assert (details.patient_id, details.other) == ("17", {"patient_sex": "F"})


def test_of_two_keys_for_one_detail_the_standard_one_wins_and_neither_is_lost():
    details = Details.of({"patient": "Rossi", "patient_id": "17"})
    assert (details.patient_id, details.other) == ("17", {"patient": "Rossi"})


@pytest.mark.parametrize(
    ("typed", "day"),
    [
        ("1970-04-03", datetime.date(1970, 4, 3)),
        ("17/04/1970", datetime.date(1970, 4, 17)),
        ("4/17/1970", datetime.date(1970, 4, 17)),
        ("04.04.1970", datetime.date(1970, 4, 4)),
        ("03/04/1970", "03/04/1970"),
        ("17/04/70", "17/04/70"),
        ("spring", "spring"),
    ],
)
def test_a_date_that_can_mean_two_days_stays_as_it_was_typed(typed, day):
    assert Details.of({"dob": typed}).birth_date == day


def test_only_identifiers_that_both_give_can_conflict_and_unicode_forms_do_not():
    first = Details.of({"patient_id": "a1", "name": "Müller", "accession": "7", "site": "left"})
    second = Details.of({"patient": "A1", "name": unicodedata.normalize("NFD", "MÜLLER"), "site": "right"})
    assert first.conflicts(second) == []
    assert first.conflicts(Details(patient_id="A2", accession="7")) == ["patient_id"]
