import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import calibration, metrics

from coverslip import load_assay
from coverslip.metrics.classification import Classified
from coverslip.metrics.differences import compared


def answers(seed, classes):
    rng = np.random.default_rng(seed)
    truth = np.append(np.arange(classes), rng.integers(classes, size=40))
    odds = rng.integers(1, 6, (len(truth), classes)) + 2 * np.eye(classes)[truth]  # with many ties
    return odds / odds.sum(axis=1, keepdims=True), truth, rng.integers(1, 4, len(truth)).astype(float)


@given(st.integers(0, 10**6))
def test_three_classes_agree_with_scikit_learn_under_any_weights(seed):
    chances, truth, weights = answers(seed, 3)
    pair, weighted = (truth, chances.argmax(axis=1)), {"sample_weight": weights}
    wanted = {
        "accuracy": metrics.accuracy_score(*pair, **weighted),
        "balanced_accuracy": metrics.balanced_accuracy_score(*pair, **weighted),
        "macro_f1": metrics.f1_score(*pair, average="macro", **weighted),
        "precision": metrics.precision_score(*pair, average="macro", zero_division=0, **weighted),
        "auc": metrics.roc_auc_score(truth, chances, multi_class="ovr", **weighted),
        "largest_class_accuracy": max(metrics.accuracy_score(truth, 0 * truth + c, **weighted) for c in range(3)),
    }
    measured = Classified.of(load_assay("oscc-grade"), chances, truth).measures(weights)
    assert {key: measured[key] for key in wanted} == pytest.approx(wanted)


@given(st.integers(0, 10**6))
def test_two_classes_and_their_curves_agree_with_scikit_learn(seed):
    chances, truth, _ = answers(seed, 2)
    pair, report = (
        (truth, chances.argmax(axis=1)),
        Classified.of(load_assay("oscc"), chances, truth).report(resamples=0),
    )
    wanted = {
        "sensitivity": metrics.recall_score(*pair),
        "specificity": metrics.recall_score(*pair, pos_label=0),
        "precision": metrics.precision_score(*pair),
        "f1": metrics.f1_score(*pair),
        "auc": metrics.roc_auc_score(truth, chances[:, 1]),
    }
    assert {key: report["overall"][key] for key in wanted} == pytest.approx(wanted, abs=1e-4)
    assert report["confusion"]["matrix"] == metrics.confusion_matrix(*pair).tolist()
    roc = metrics.roc_curve(truth, chances[:, 1], drop_intermediate=False)[:2]
    assert np.array(report["curves"]["roc"]["oscc"]) == pytest.approx(np.column_stack(roc), abs=1e-4)
    bins = [[entry["share"], entry["probability"]] for entry in report["curves"]["calibration"]["oscc"]]
    assert np.array(bins) == pytest.approx(
        np.column_stack(calibration.calibration_curve(truth, chances[:, 1])), abs=1e-4
    )


def test_an_uncertain_carcinoma_is_not_one_called_normal():
    risk = np.array([0.05, 0.3, 0.3, 0.95, 0.05])
    thresholds = {"normal": 0.9, "oscc": 0.7}
    measured = Classified.of(
        load_assay("oscc"), np.column_stack([1 - risk, risk]), np.array([1, 1, 1, 1, 0]), thresholds
    )
    assert [measured.measures()[k] for k in ("called_negative", "uncertain", "accuracy_when_sure")] == [
        1 / 4,
        2 / 5,
        2 / 3,
    ]


def test_the_interval_is_over_patients_and_not_over_their_images():
    right = np.repeat([True, False] * 50, 10)
    classified = Classified.of(load_assay("oscc"), np.eye(2)[right.astype(int)], np.ones(1000, int))
    patients = [str(row // 10) for row in range(1000)]
    assert classified.report(patients)["overall"]["intervals"]["accuracy"] == pytest.approx([0.40, 0.60], abs=0.02)


def test_a_small_but_steady_gap_is_real_and_one_between_seeds_is_noise():
    hard = np.random.default_rng(0).random(50)  # what is hard for all must cancel out

    def run(offset):
        return lambda weights: {"score": np.average(hard + offset, weights=weights)}

    entries = {"a": [run(0.01)] * 3, "b": [run(0)] * 3, "c": [run(-0.1), run(0), run(0.1)]}
    verdicts = {name: figures["score"]["verdict"] for name, figures in compared(entries, [None] * 50).items()}
    assert verdicts == {"a": "best", "b": "worse", "c": "within the noise"}


@pytest.mark.parametrize(("groups", "verdict"), [("aabbccdd", "within the noise"), ("aabbccde", "worse")])
def test_no_gap_is_called_real_on_under_five_patients(groups, verdict):
    entries = {"a": [lambda weights: {"score": 0.9}], "b": [lambda weights: {"score": 0.8}]}
    assert compared(entries, list(groups))["b"]["score"]["verdict"] == verdict


def test_a_lone_entry_has_no_verdict():
    assert compared({"a": [lambda weights: {"score": 0.9}]}, [None] * 9)["a"]["score"]["verdict"] == ""
