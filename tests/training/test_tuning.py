from types import SimpleNamespace

import numpy as np
import pytest

from coverslip.assays.storage import assay_for
from coverslip.core.findings import Findings
from coverslip.inference.typer import Head
from coverslip.training.blend import Blend, with_opinions
from coverslip.training.thresholds import threshold
from coverslip.training.tuning import Evidence
from coverslip.training.validation import OVERLAPS, HeldOut


def found(scores):
    return Findings.predicted(["cell"], np.zeros((len(scores), 4)), np.reshape(scores, (-1, 1)))


def labelled(count):
    return Findings.labelled(["cell"], np.zeros((count, 4)), [0] * count)


def test_the_threshold_counts_as_many_as_are_labelled():
    scores = np.linspace(0.1, 0.9, 81)
    assert (scores >= threshold(0, [found(scores)], [labelled(30)], None)).sum() == 30


def test_the_threshold_rises_until_clean_fields_stay_nearly_clean():
    fields = [found(np.linspace(0.3, 0.9, 30)), *(found([score]) for score in np.linspace(0.41, 0.6, 20))]
    truth = [labelled(40), *[labelled(0)] * 20]
    assert threshold(0, fields, truth, None) < 0.5
    assert 0.59 < threshold(0, fields, truth, 0.05) <= 0.6  # one false cell in twenty fields is allowed


@pytest.mark.parametrize(("fields", "expected"), [(1, 0.41), (20, 0.6), (380, 0.78)])
def test_a_class_seen_in_few_fields_borrows_the_threshold_of_all(fields, expected):
    # On its own, class b would be cut at .8. Pooled with the far commoner class a, the cut is at .4.
    def field(scores, label, count):
        boxes = np.zeros((len(scores), 4))
        return Findings.predicted("ab", boxes, np.outer(scores, np.eye(2)[label])), Findings.labelled(
            "ab", np.zeros((count, 4)), [label] * count
        )

    pairs = [field([0.9, 0.7], 1, 1)] * fields + [field([0.4] * 2000, 0, 1000)]
    assert threshold(1, *zip(*pairs, strict=True), None) == pytest.approx(expected, abs=0.01)


def held_out(scores, count):
    """A field with `count` labels, on which its first findings lie."""
    boxes = np.array([[30.0 * row, 0, 30 * row + 20, 20] for row in range(len(scores))])
    truth = Findings.labelled(["cell"], boxes[:count], [0] * count)
    suspected = Findings.predicted(["cell"], boxes, np.reshape(scores, (-1, 1)))
    return HeldOut(SimpleNamespace(findings=truth, group=None, traits={}), dict.fromkeys(OVERLAPS, suspected))


def test_each_fold_is_scored_by_the_threshold_of_the_others():
    folds = [[held_out([0.9, 0.8, 0.6, 0.5], 2)], [held_out([0.6, 0.5, 0.3, 0.25], 2)]]
    assay = assay_for("cells", ["cell"], "detect")
    quality = Evidence.of(folds, assay, lambda *_: lambda findings: findings).for_card()["quality"]
    # Alone, each fold would be counted without a fault. But 0.4 counts all of the first, and 0.7 none of the second.
    assert (quality.folds, quality.classes["cell"].recall, quality.classes["cell"].precision) == (2, 0.5, 0.5)


def test_a_blend_trusts_the_network_that_knows_and_folds_into_one_layer():
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, 2, 600)  # -1 is no cell
    knowing = 2.0 * np.column_stack([labels == 0, labels == 1, labels >= 0]) + rng.normal(size=(600, 3))
    embeddings = np.hstack([knowing / 2, rng.normal(size=(600, 3))])
    typer = Head(2 * np.eye(3), np.zeros(3))
    suspected = Findings.predicted(["a", "b"], np.zeros((600, 4)), np.ones((600, 2)))
    suspected = with_opinions(suspected.with_data(embeddings=embeddings), typer)
    blend = Blend.of([suspected], labels)
    assert blend.weights == pytest.approx(np.repeat([[2], [0]], 3, axis=1), abs=0.4)  # as Bayes' rule gives
    assert blend.head(typer).scores(embeddings) == pytest.approx(blend(suspected).class_scores)
