import dataclasses
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import numpy as np
import pytest
from drawn import save
from hypothesis import given
from hypothesis import strategies as st
from serving import made_up_case

import coverslip
from coverslip.cases.field_json import from_entries, to_entries
from coverslip.cases.reviewed import ReviewedCase
from coverslip.cases.saving import case_folder
from coverslip.core.field import Field, Reason
from coverslip.core.findings import By, Findings
from coverslip.core.overlap import Overlap, Twin
from coverslip.images.preview import from_jpeg

SQUARE = np.array([[0, 0], [9, 0], [9, 9], [0, 9]], float)
OUTLINES = [None, [[SQUARE]], [[3 * SQUARE, SQUARE + 5]], [[SQUARE], [2 * SQUARE + 20]]]
OVERLAP = Overlap(
    mosaic=1,
    matrix=((1, 0, 5), (0, 1, 0)),
    outline=((0, 0), (9, 0), (9, 9)),
    area_alone=1,
    twins={99: Twin(field=2, finding=0, label="a")},
)
ATTRIBUTES = {
    "id": st.integers(1, 10**6),
    "reason": st.none() | st.sampled_from(Reason),
    "unfit": st.none() | st.sampled_from(Reason),
    "repeat_of": st.none() | st.integers(1, 9),
    "page": st.none() | st.integers(1, 9),
    "region": st.sampled_from([None, (0, 0, 50, 40)]),
    "overlap": st.sampled_from([None, OVERLAP]),
    "orientation": st.integers(1, 8),
    "area": st.sampled_from([1, 0, 0.125]),
    "mpp": st.sampled_from([None, 0.25]),
    "tissue": st.sampled_from([None, 0, 1200]),
    **dict.fromkeys(["grey", "restored", "reviewed", "seen"], st.booleans()),
    **dict.fromkeys(["error", "checksum"], st.text(max_size=5)),
}
OBJECT = st.tuples(st.integers(0, 98), st.booleans(), st.sampled_from(By), st.sampled_from(OUTLINES))


def store(result, out):
    """Without the reports, which take most of the time."""
    with case_folder(result, out):
        pass
    return out


@pytest.fixture
def analysed(fields, tmp_path):
    def analyse(*numbers, **info):
        folder = tmp_path / "photographs" / "-".join(map(str, numbers))
        for place, number in enumerate(numbers):
            save(fields[number], folder / f"IMG_{place}.jpg")
        return coverslip.analyze(folder, None, assay="nasal", info=info)

    return analyse


def rows_of(found):
    outlines = [outline and [[ring.tolist() for ring in part] for part in outline] for outline in found.outlines or ()]
    columns = found.counted.tolist(), found.by.tolist(), found.boxes.tolist(), outlines or [None] * len(found)
    return dict(zip(found.ids.tolist(), zip(*columns, strict=True), strict=True))


@given(st.fixed_dictionaries(ATTRIBUTES), st.lists(OBJECT, max_size=5, unique_by=lambda entry: entry[0]))
def test_a_field_is_read_back_as_it_was_written_with_holes_and_parts(attributes, objects):
    ids, counted, by, outlines = zip(*objects, strict=True) if objects else [()] * 4
    found = Findings.labelled("ab", [[i, 0, i + 9, 9] for i in ids], [i % 2 for i in ids], outlines)
    found = replace(found, ids=np.array(ids, int), counted=np.array(counted, bool), by=np.array(by, "U8"))
    field = Field("a.jpg", 100, 80, found, **attributes)
    [read] = from_entries(json.loads(json.dumps(to_entries([field], lambda _: []))), ("a", "b"))
    assert {name: getattr(read, name) for name in attributes} == attributes
    assert rows_of(read.objects) == rows_of(found)


def test_no_attribute_of_a_field_is_forgotten_by_that_test():
    elsewhere = {"file", "width", "height", "objects", "preview", "maps", "label", "label_by", "probabilities"}
    elsewhere.add("regions")  # in workflows/test_regions.py
    assert {attribute.name for attribute in dataclasses.fields(Field)} == elsewhere | ATTRIBUTES.keys()


def test_embeddings_stay_with_their_objects_through_corrections_and_out_of_the_json(tmp_path):
    result = made_up_case("nasal", ["neutrophil", "eosinophil", "epithelial?"])
    embeddings = np.array([[0.5, 1], [2, 3], [4, 5]], np.float32)
    field = replace(result.fields[0], objects=result.fields[0].objects.with_data(embeddings=embeddings))
    store(replace(result, fields=[field]), tmp_path)
    added = {"label": "mast cell", "box": [5, 5, 9, 9]}
    changes = {"object/1/0": {"label": None}, "object/1/2": {"label": "neutrophil"}, "object/1/7": added}
    ReviewedCase.open(tmp_path).edit(changes, 0)
    found = coverslip.load_result(tmp_path).fields[0].findings
    assert (found.ids.tolist(), found.names) == ([1, 2, 7], ["eosinophil", "neutrophil", "mast cell"])
    np.testing.assert_array_equal(found.embeddings, [[2, 3], [4, 5], [np.nan, np.nan]])
    assert found.boxes[1].tolist() == field.objects.boxes[2].tolist()
    assert "embeddings" not in (tmp_path / "result.json").read_text()


def test_a_new_class_keeps_an_outline_s_holes(tmp_path):
    result = made_up_case("nasal", ["neutrophil"])
    field = replace(result.fields[0], objects=replace(result.fields[0].objects, outlines=(OUTLINES[2],)))
    case = ReviewedCase.open(store(replace(result, fields=[field]), tmp_path))
    case.edit({"object/1/0": {"label": "eosinophil", "box": [0, 0, 27, 27], "polygon": (3 * SQUARE).tolist()}}, 0)
    [[_, hole]] = case.current().fields[0].findings.outline(0)
    assert hole.tolist() == (SQUARE + 5).tolist()


@pytest.mark.parametrize(
    ("numbers", "info", "refusal"),
    [
        ([0, 1, 2], {}, None),
        ([1], {"Patient ID": "p-1", "accession": "7"}, None),
        ([3, 4], {}, "other photographs"),
        ([0, 4], {"patient_id": "P-1"}, "other photographs"),
        ([0, 1], {"patient": "P-2"}, "patient_id P-1"),
    ],
)
def test_a_report_is_replaced_only_by_one_of_the_same_specimen(analysed, tmp_path, numbers, info, refusal):
    out = store(analysed(0, 1, patient_id="P-1"), tmp_path / "report")
    before = {path: path.read_bytes() for path in out.iterdir()}
    if refusal:
        with pytest.raises(coverslip.CoverslipError, match=refusal):
            store(analysed(*numbers, **info), out)
        assert {path: path.read_bytes() for path in out.iterdir()} == before
    else:
        assert len(coverslip.load_result(store(analysed(*numbers, **info), out)).fields) == len(numbers)


@pytest.mark.parametrize("exists", [False, True])
def test_of_two_patients_saved_at_once_one_is_refused(analysed, tmp_path, exists):
    def write(result):
        with case_folder(result, tmp_path / "report") as scratch:
            (scratch / "report.html").write_text(result.case)
            both_ready.wait(30)
        return result.case

    if exists:
        (tmp_path / "report").mkdir()
    both_ready = Barrier(2)
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(write, analysed(number)) for number in (0, 1)]
    [refusal] = [run.exception() for run in runs if run.exception()]
    [kept] = [run.result() for run in runs if not run.exception()]
    assert "other photographs" in str(refusal)
    assert (tmp_path / "report" / "report.html").read_text() == coverslip.load_result(tmp_path / "report").case == kept


def test_a_case_that_was_only_looked_at_may_be_analysed_again(analysed, tmp_path):
    out = store(analysed(0), tmp_path / "report")
    ReviewedCase.open(out).mark_seen(["field/1"])
    assert coverslip.load_result(out).fields[0].seen
    assert not coverslip.load_result(store(analysed(1, 0), out)).fields[0].seen


def test_a_replacement_that_was_killed_halfway_is_not_shown_and_can_be_repeated(analysed, tmp_path, monkeypatch):
    def killed(source, target):
        if str(target).endswith("result.json"):
            shutil.copytree(out, tmp_path / "killed")
        real(source, target)

    out = store(analysed(0), tmp_path / "report")
    real = os.replace
    with monkeypatch.context() as patched:
        patched.setattr(os, "replace", killed)
        store(analysed(1, 0), out)
    with pytest.raises(coverslip.CoverslipError, match="stopped while it wrote"):
        coverslip.load_result(tmp_path / "killed")
    assert len(coverslip.load_result(store(analysed(1, 0), tmp_path / "killed")).fields) == 2


def test_originals_are_found_by_content_after_a_move_or_a_new_name_and_never_once_replaced(fields, tmp_path):
    for number in range(3):
        save(fields[number].repeat(2, axis=0).repeat(2, axis=1), tmp_path / "lab" / "in" / f"{number}.jpg")
    store(coverslip.analyze(tmp_path / "lab" / "in", None, assay="nasal"), tmp_path / "lab" / "reports" / "a")
    lab = (tmp_path / "lab").rename(tmp_path / "moved")
    (lab / "in" / "1.jpg").rename(lab / "in" / "renamed.jpg")
    save(fields[9], lab / "in" / "2.jpg")
    case = ReviewedCase.open(lab / "reports" / "a")
    shown = [from_jpeg(case.stored.large_picture(field)) for field in case.stored.result.fields]
    assert [picture.shape[1] for picture in shown] == [2048, 2048, 1024]
    assert np.abs(shown[2].astype(int) - fields[2]).mean() < 3

    case.edit({f"field/{number}": {"reviewed": True} for number in (1, 3)}, 0)
    shutil.rmtree(lab / "in")
    assert [sample.header.width for sample in coverslip.read_dataset(lab / "reports").samples] == [2048, 1024]


def test_a_photograph_that_is_replaced_after_its_review_is_not_taught_from(analysed, fields):
    result = analysed(0, 1, patient_sex="F", patient_id="P-1")
    reviewed = {f"field/{number}": {"reviewed": True} for number in (1, 2)}
    ReviewedCase.open(store(result, result.source)).edit(reviewed, 0)
    save(fields[9], result.source / "IMG_1.jpg")
    dataset = coverslip.read_dataset(result.source)
    assert [(sample.path.name, sample.group) for sample in dataset.samples] == [("IMG_0.jpg", "p-1")]
    assert "has been changed" in dataset.problems[0].message
