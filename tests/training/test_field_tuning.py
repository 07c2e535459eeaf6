from types import SimpleNamespace

import numpy as np

import coverslip
from coverslip.training.field_tuning import HeldOutField, tuned


def fold(name, lean):
    """Forty fields of ten patients, which a network tells apart. All its logits lean toward carcinoma by `lean`."""
    return [
        HeldOutField(
            SimpleNamespace(group=f"{name} {row // 4}", traits={"microscope": name}),
            row % 2,
            np.array([0, lean + (2 if row % 2 else -2)]),
        )
        for row in range(40)
    ]


def test_each_fold_is_scored_with_the_calibration_of_the_others():
    assay = coverslip.load_assay("oscc")
    alone = tuned([fold("A", 3)], assay)["quality"]
    assert (alone.balanced_accuracy, alone.folds, alone.parts) == (1, None, {})

    crossed = tuned([fold("A", 3), fold("B", -3)], assay)["quality"]
    assert (crossed.balanced_accuracy, crossed.folds, crossed.images) == (0.5, 2, 80)
    assert list(crossed.parts) == ["all", "microscope: A", "microscope: B"]
    leaning = crossed.parts["microscope: A"]
    assert (leaning.images, leaning.figures["auc"], leaning.figures["specificity"]) == (40, 1, 0)
    assert leaning.intervals["auc"] == [1, 1]
