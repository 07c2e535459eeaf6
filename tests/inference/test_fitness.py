import cv2
import numpy as np
import pytest
from drawn import save, tissue

import coverslip
from coverslip.images.photo import read_photo
from coverslip.images.synthetic import nasal_field

OWN = {"nasal": "nasal/test", "pap": "pap-cric/test", "oscc": "oral/test"}


def some(data, name):
    return [read_photo(path).pixels for path in sorted((data / OWN[name]).rglob("*.jpg"))[::9][:3]]


@pytest.mark.parametrize("name", OWN)
def test_a_bundled_model_counts_its_own_specimen_and_excludes_the_rest_with_a_reason(name, data, tmp_path):
    first, second, third = some(data, name)
    fields = {
        "own": first,
        "warm": (second * (1, 0.92, 0.75)).astype(np.uint8),
        "blurred": cv2.GaussianBlur(third, (0, 0), third.shape[1] / 80),
        "dark": third // 10,
        "blank": np.full_like(first, 228),
        "foreign": some(data, "pap" if name != "pap" else "oscc")[0],
    }
    for kind, pixels in fields.items():
        save(pixels, tmp_path / f"{kind}.png")
    result = coverslip.analyze(tmp_path, name)
    reasons = {field.file[:-4]: field.reason for field in result.fields}
    assert reasons.pop("foreign") in ({"other_specimen", "blurred"} if name == "pap" else {"other_specimen"})
    assert reasons == {"own": None, "warm": None, "blurred": "blurred", "dark": "dark", "blank": "blank"}
    assert result.summary["mostly_unfit"] and result.summary["fields_counted"] == 2

    kept = coverslip.analyze(tmp_path, name, keep_unfit=True)
    assert len(kept.counted_fields) == 6 and kept.notes[0].code == "kept_unfit"


def test_a_pap_report_opens_with_the_fields_that_need_a_look_and_shows_their_suspects(data, tmp_path):
    save(some(data, "pap")[0], tmp_path / "case" / "own.jpg")
    save(some(data, "oscc")[0], tmp_path / "case" / "other.jpg")
    page = coverslip.analyze(tmp_path / "case", "pap").save(tmp_path / "out").read_text(encoding="utf-8")
    assert page.index("1 field needs a human look") < page.index('id="look"') < page.index('id="unjudged"')


def test_an_oral_case_with_an_excluded_field_is_not_headed_as_normal(data, tmp_path):
    save(read_photo(data / "oral-fullsize" / "Normal_100x_1.jpg").pixels, tmp_path / "case" / "normal.jpg")
    save(cv2.blur(some(data, "oscc")[2], (15, 15)), tmp_path / "case" / "blurred.jpg")
    page = coverslip.analyze(tmp_path / "case", "oscc").save(tmp_path / "out").read_text(encoding="utf-8")
    assert '<h2 id="headline">1 field needs a human look</h2>' in page


def test_the_model_that_the_tests_share_still_tells_unfit_fields(model, tmp_path):
    save(nasal_field(100), tmp_path / "own.jpg")
    save(cv2.GaussianBlur(nasal_field(101), (0, 0), 12), tmp_path / "blurred.jpg")
    save(cv2.resize(tissue(0, True, (256, 192)), (1024, 768)), tmp_path / "foreign.jpg")
    reasons = {field.file: field.reason for field in coverslip.analyze(tmp_path, model).fields}
    assert reasons == {"own.jpg": None, "blurred.jpg": "blurred", "foreign.jpg": "other_specimen"}
