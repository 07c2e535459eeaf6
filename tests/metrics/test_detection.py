import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from coverslip.assays.storage import assay_for
from coverslip.core.findings import Findings
from coverslip.datasets.dataset import ANY_CLASS
from coverslip.metrics.detection import Judged, measure

CLASSES = ("a", "b", "c")
ASSAY = assay_for("test", CLASSES)


def random_field(rng):
    corners = rng.uniform(0, 150, (rng.integers(0, 12), 2))
    boxes = np.hstack([corners, corners + rng.uniform(25, 60, corners.shape)])
    truth = Findings.labelled(CLASSES, boxes, rng.integers(0, 3, len(boxes)))
    copied = rng.integers(0, max(len(boxes), 1), 2 * len(boxes))
    scores = rng.uniform(0.01, 0.3, (len(copied), 3)) + 0.4 * np.eye(3)[truth.labels[copied]] * rng.random(
        (len(copied), 1)
    )
    found = Findings.predicted(CLASSES, boxes[copied] + rng.uniform(-8, 8, (len(copied), 4)), scores)
    corners = rng.uniform(0, 150, (rng.integers(0, 3), 2))
    crowds = Findings.labelled(CLASSES, np.hstack([corners, corners + 70]), rng.integers(0, 3, len(corners)))
    return Judged.of(found, found, truth, 25, ignored=crowds)


def pycocotools_figures(fields):
    def entry(image, label, box, **more):
        size = box[2:] - box[:2]
        return {"image_id": image, "category_id": int(label), "bbox": [*box[:2], *size], "area": size.prod(), **more}

    labels = [
        entry(i, c, b, iscrowd=crowd)
        for i, f in enumerate(fields)
        for crowd, labels in enumerate([f.truth, f.ignored])
        for c, b in zip(labels.labels, labels.boxes, strict=True)
    ]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": i} for i in range(len(fields))],
        "categories": [{"id": c} for c in range(3)],
        "annotations": [label | {"id": n} for n, label in enumerate(labels, 1)],
    }
    truth.createIndex()
    results = [
        entry(i, c, f.found.boxes[row], score=score)
        for i, f in enumerate(fields)
        for (row, c), score in np.ndenumerate(f.found.class_scores)
    ]
    evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[[1, 0, 8]], evaluation.eval["precision"][0, :, :, 0, -1].mean(axis=0)


@given(st.integers(0, 10**6))
def test_ap_and_ar_agree_with_pycocotools_crowds_and_all(seed):
    rng = np.random.default_rng(seed)
    fields = [random_field(rng) for _ in range(6)]
    overall, by_class = pycocotools_figures(fields)
    measured = measure(fields, ASSAY, resamples=0)
    assert [measured["overall"][key] for key in ("ap50", "ap50_95", "ar")] == pytest.approx(overall, abs=1e-4)
    ours = [-1 if row["ap50"] is None else row["ap50"] for row in measured["classes"].values()]
    assert ours == pytest.approx(by_class, abs=1e-4)


def squares(places, labels):
    return Findings.labelled(CLASSES, [[50 * p, 0, 50 * p + 40, 40] for p in places], labels)


def test_a_worked_example():
    truth = squares([0, 1, 2, 3], [0, 0, 0, 1])
    found = squares([0, 1, 3, 7], [0, 1, 1, 2])  # right, wrong class, right, on nothing; one is missed
    measured = measure([Judged.of(found, found, truth, 25)], ASSAY, resamples=0)
    assert measured["confusion"]["matrix"] == [[1, 1, 0, 1], [0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0]]
    a, b, c = measured["classes"].values()
    assert [a[k] for k in ("precision", "recall", "f1", "miss_rate", "count_error")] == [
        1,
        0.3333,
        0.5,
        0.6667,
        -0.6667,
    ]
    assert (b["false_positives_per_image"], c["false_per_50_fields_without"], c["ap50"]) == (1, 50, None)
    assert (measured["overall"]["precision"], measured["any_cell"]["precision"]) == (0.5, 0.75)


def test_two_thousand_objects_in_a_field_are_all_scored():
    crowd = squares(range(2000), [0] * 2000)
    overall = measure([Judged.of(crowd, crowd, crowd, 25)], ASSAY, resamples=0)["overall"]
    assert (overall["ap50"], overall["ar"], overall["recall"]) == (1, 1, 1)


@pytest.mark.parametrize(("distance", "recall"), [(24, 1), (26, 0)])
def test_a_point_label_is_matched_by_distance(distance, recall):
    point, found = Findings.labelled(CLASSES, [[20 + distance, 20] * 2], [0]), squares([0], [0])
    overall = measure([Judged.of(found, found, point, 25)], ASSAY, resamples=0)["overall"]
    assert (overall["recall"], overall["ap50"]) == (recall, recall)


def test_the_interval_is_over_fields_and_not_over_cells():
    ten, none = squares(range(10), [0] * 10), squares([], [])
    fields = [Judged.of(found, found, ten, 25) for found in [ten, none] * 50]
    # Fifty of a hundred fields: the binomial interval is .40 to .60. A thousand cells would give .47 to .53.
    assert measure(fields, ASSAY)["overall"]["intervals"]["recall"] == pytest.approx([0.40, 0.60], abs=0.02)


def test_the_interval_is_over_patients_where_they_are_known():
    one = squares([0], [0])
    answers = [one, squares([], [])] * 50
    fields = [Judged.of(found, found, one, 25, group=f"p{i}") for i, found in enumerate(answers) for _ in range(10)]
    assert measure(fields, ASSAY)["overall"]["intervals"]["recall"] == pytest.approx([0.40, 0.60], abs=0.02)


def test_the_fields_of_a_single_patient_still_give_an_interval():
    one = squares([0], [0])
    fields = [Judged.of(found, found, one, 25, group="ann") for found in [one, squares([], [])] * 50]
    assert measure(fields, ASSAY)["overall"]["intervals"]["recall"] == pytest.approx([0.40, 0.60], abs=0.02)


def test_in_an_ignored_place_a_label_still_counts_and_a_further_finding_is_not_false():
    place = Findings.labelled([ANY_CLASS], [[0, 0, 140, 40]], [0])
    found = squares([0, 1, 5], [0, 0, 0])  # on a label in the place, on nothing in it, and on nothing outside it
    measured = measure([Judged.of(found, found, squares([0, 2], [0, 0]), 25, place)], ASSAY, resamples=0)
    for row in measured["overall"], measured["any_cell"]:
        assert (row["examples"], row["counted"], row["precision"], row["recall"]) == (2, 2, 0.5, 0.5)


def test_an_ignored_place_of_one_class_does_not_excuse_another():
    found = squares([0], [1])
    measured = measure([Judged.of(found, found, squares([3], [0]), 25, squares([0], [0]))], ASSAY, resamples=0)
    assert (measured["classes"]["b"]["counted"], measured["any_cell"]["counted"]) == (1, 0)


def test_an_ignored_ring_does_not_excuse_what_lies_in_its_hole():
    outer = np.array([[-5, -5], [45, -5], [45, 45], [-5, 45]])
    hole = np.array([[0, 0], [40, 0], [40, 40], [0, 40]])
    ring = Findings.labelled([ANY_CLASS], [[-5, -5, 45, 45]], [0], [[[outer, hole]]])
    found = squares([0], [0])
    assert len(Judged.of(found, found, squares([], []), 25, ring).counted) == 1


@pytest.mark.parametrize(("distance", "counted"), [(24, 0), (26, 1)])
def test_an_ignored_point_excuses_by_distance(distance, counted):
    point = Findings.labelled([ANY_CLASS], [[20 + distance, 20] * 2], [0])
    found = squares([0], [0])
    assert len(Judged.of(found, found, squares([], []), 25, point).counted) == counted
