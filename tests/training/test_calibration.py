import numpy as np
import pytest
from scipy.special import softmax

from coverslip.assays.assay import Decision
from coverslip.assays.decisions import label_for
from coverslip.training.calibration import calibrate, sure_from


def test_an_overconfident_and_biased_model_is_put_right():
    rng = np.random.default_rng(0)
    true = rng.normal(0, 1.5, (40000, 2))
    calibration = calibrate(
        3 * (true + np.array([0, 1])), (rng.random(40000) < softmax(true, axis=1)[:, 1]).astype(int)
    )
    assert (calibration.slope, *np.diff(calibration.offsets)) == pytest.approx((1 / 3, -1), rel=0.12)


@pytest.mark.parametrize("allowed", [0, 0.1, 0.3])
def test_the_band_is_as_wide_as_allowed_and_stricter_for_a_negative(allowed):
    risks = np.linspace(0, 1, 201)
    thresholds = sure_from(np.column_stack([1 - risks, risks]), "nc", Decision(negative="n", max_uncertain=allowed))
    labels = [label_for({"n": 1 - risk, "c": risk}, thresholds) for risk in risks]
    assert labels.count("uncertain") / 201 == pytest.approx(allowed, abs=0.015)
    assert risks[labels.count("n")] == pytest.approx(0.25 * (1 - allowed), abs=0.01)
