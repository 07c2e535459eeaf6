import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coverslip.core.findings import Findings
from coverslip.inference.adapting.retyping import Examples, refit
from coverslip.inference.adapting.threshold import threshold_from
from coverslip.inference.card import Flagging, FlagQuality

CLASSES = ("a", "b", "rare")
FLAGGING = Flagging(
    classes=["b"],
    threshold=0.2,
    overall=FlagQuality(examples=100, ap50=0.8, recall=0.9, recall_in_group=0.9, false_flags_per_field=2),
    groups={},
    sensitivity=[(0.2, 0.95, 0.9), (0.4, 0.9, 0.8), (0.6, 0.8, 0.6), (0.8, 0.5, 0.3)],
)


@given(st.lists(st.lists(st.floats(0, 1), max_size=8), min_size=1, max_size=20))
def test_a_threshold_only_rises_and_never_past_what_would_miss_too_much(fields):
    threshold = threshold_from([np.array(field) for field in fields], range(len(fields)), FLAGGING, 0.5)
    assert 0.2 <= threshold.value <= 0.6
    flags = sum(chance >= threshold.value + 0.001 for field in fields for chance in field)
    assert threshold.at_its_bound or flags <= 0.3 * len(fields)


def test_the_false_flags_of_each_case_are_counted_under_the_others_threshold():
    fields = [np.array([0.3]), np.array([0.3]), np.array([0.5, 0.5, 0.5])]
    threshold = threshold_from(fields, [0, 1, 2], FLAGGING, 0.5)
    assert (threshold.value, threshold.false_flags_per_field) == (0.501, 1)


def cells(kinds, scores, seed=0):
    """Each kind has an embedding of its own."""
    embeddings = 3 * np.eye(8)[kinds] + np.random.default_rng(seed).normal(0, 0.5, (len(kinds), 8))
    found = Findings.predicted(CLASSES, np.tile([0.0, 0, 9, 9], (len(kinds), 1)), np.array(scores)[kinds])
    return found.with_data(embeddings=embeddings.astype(np.float32))


MISTAKES_B_FOR_A = [[0.8, 0.1, 0.02], [0.6, 0.3, 0.02], [0.05, 0.05, 0.8]]


def test_corrections_retype_the_cells_that_look_alike_and_keep_a_class_that_has_none():
    kinds = [0, 1] * 15
    examples = Examples(cells(kinds, MISTAKES_B_FOR_A), np.array(CLASSES, object)[kinds], np.arange(30) // 3)
    fitted = refit(examples, cells([0] * 20, MISTAKES_B_FOR_A))
    assert fitted.held_out.labels.tolist() == kinds
    new = fitted.retyping(cells([0, 1, 2], MISTAKES_B_FOR_A, seed=1))
    assert list(new.names) == ["a", "b", "rare"]
    assert new.scores[2] == pytest.approx(0.8)


def test_corrections_that_follow_no_look_change_nothing():
    answers = np.array(["a", "b"], object)[np.random.default_rng(3).permutation(30) % 2]
    examples = Examples(cells([0] * 30, [[0.5, 0.5, 0]]), answers, np.arange(30) // 3)
    assert refit(examples, examples.found[:0]).retyping is None


def test_a_class_that_is_only_corrected_away_loses_its_doubtful_cells_and_keeps_the_sure_ones():
    scores = [[0.8, 0.1, 0.02], [0.3, 0.02, 0.6], [0.05, 0.05, 0.8]]
    examples = Examples(cells([0, 1] * 15, scores), np.array(["a"] * 30, object), np.arange(30) // 3)
    retyping = refit(examples, examples.found[:0]).retyping
    assert list(retyping(cells([0, 1, 2], scores, seed=1)).names) == ["a", "a", "rare"]
