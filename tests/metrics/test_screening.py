import numpy as np
import pytest

from coverslip import load_assay
from coverslip.core import outlines
from coverslip.core.findings import Findings
from coverslip.inference.counting import decide
from coverslip.metrics.detection import Judged, measure
from coverslip.metrics.screening import measure_screening
from coverslip.training.thresholds import flag_threshold

PAP = load_assay("pap")
NAMES = PAP.class_names


def points(*names):
    return Findings.labelled(NAMES, [[100 * i, 0] * 2 for i in range(len(names))], [NAMES.index(n) for n in names])


def suspected(rows):
    boxes = np.array([[100 * i - 20, -20, 100 * i + 20, 20] for i in range(len(rows))], float)
    return Findings.predicted(NAMES, boxes, np.array(rows, float))


def test_a_cell_is_flagged_by_its_abnormal_scores_together_and_named_by_its_likeliest_group():
    found = suspected([[0.6, 0, 0.12, 0.08, 0.1, 0.05], [0.9, 0.05, 0, 0, 0, 0], [0, 0.15, 0, 0, 0, 0]])
    decided = decide(found, PAP, dict.fromkeys(NAMES, 0.1), 0.3)
    counts = decided.counted
    assert (decided.names[:2], counts.tolist(), decided.scores[0]) == (["HSIL", "negative"], [True, True, False], 0.1)


def test_a_worked_example():
    truth = points("HSIL", "SCC", "ASC-H", "LSIL", "negative", "negative")
    found = suspected(
        0.9 * np.eye(6)[[NAMES.index(n) for n in ("SCC", "LSIL", "negative", "ASC-US", "HSIL", "negative")]]
    )
    measured = measure_screening([Judged.of(found, found, truth, 25)], PAP, resamples=0)
    keys = "examples", "recall", "recall_in_group", "false_flags_per_field"
    assert [measured["overall"][key] for key in keys] == [4, 0.75, 0.75, 1]
    assert [measured["groups"]["high grade"][key] for key in keys] == [3, 0.6667, 0.3333, 1]
    assert [measured["groups"]["low grade"][key] for key in keys] == [1, 1, 1, 0]


def test_the_threshold_falls_as_far_as_the_false_flags_allow():
    false = suspected(np.outer([0.9, 0.7, 0.5, 0.3, 0.1], np.eye(6)[2]))
    assert flag_threshold([false] * 4, [points()] * 4, PAP) == pytest.approx(0.3, abs=0.006)


def test_outlines_in_one_box_that_do_not_overlap_do_not_match():
    def field(ring):
        return Findings.labelled(NAMES, [outlines.bounds([[ring]])], [0], [[[ring]]])

    lower, upper = field(np.array([[0.0, 0], [40, 40], [0, 40]])), field(np.array([[0.0, 0], [40, 0], [40, 40]]))
    recalls = [measure([Judged.of(f, f, lower, 25)], PAP, resamples=0)["overall"]["recall"] for f in (lower, upper)]
    assert recalls == [1, 0]


def test_false_findings_in_images_with_no_label_are_told_apart():
    two, none = suspected(0.9 * np.eye(6)[:2]), points()
    fields = [Judged.of(two, two, none, 25), Judged.of(none, none, none, 25), Judged.of(two, two, points("SCC"), 25)]
    negatives = measure(fields, PAP, resamples=0)["negatives"]
    assert [negatives[key] for key in ("images", "false_positives_per_image", "share_with_false")] == [2, 1, 0.5]
