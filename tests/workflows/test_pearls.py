"""The bundled keratin model, on real sections."""

import numpy as np
import pytest
from pypdf import PdfReader

import coverslip
from coverslip.images.photo import read_photo


def test_keratin_has_its_published_accuracy(data):
    metrics = coverslip.evaluate(data / "keratin", "keratin").metrics
    assert (metrics["images"], metrics["overall"]["examples"]) == (60, 24)
    assert metrics["overall"]["ap50"] == pytest.approx(0.94, abs=0.02)
    assert metrics["negatives"]["false_positives_per_image"] < 0.05


def test_a_case_whose_first_rescaling_goes_too_far_is_still_counted(data):
    cores = sorted((data / "oral-cores" / "test" / "images").glob("*.jpg"))[:4]
    result = coverslip.analyze(cores, "keratin", mpp=2.2, regions="none")
    notes = {note.code: note.values for note in result.notes}
    assert "rescaled" in notes
    assert "off_scale" not in notes


def test_a_report_names_the_pixel_size_that_was_given(data):
    result = coverslip.analyze(data / "keratin" / "test" / "OSCC_100x_120.jpg", "keratin", mpp=5, regions="none")
    assert [note.to_json() for note in result.notes] == [{"code": "pixel_size_given", "mpp": 5}]


def test_a_photograph_at_a_low_magnification_is_rescaled_and_its_report_says_who_labelled_the_pearls(data, tmp_path):
    cores = [read_photo(path).pixels for path in sorted((data / "keratin" / "valid").glob("*.jpg"))[:6]]
    result = coverslip.analyze(np.vstack([np.hstack(cores[:3]), np.hstack(cores[3:])]), "keratin")
    [scale] = [note.values["scale"] for note in result.notes if note.code == "rescaled"]
    assert scale == pytest.approx(6**-0.5, rel=0.25)
    assert result.counts["keratin pearl"] > 0
    pages = PdfReader(result.save(tmp_path / "out").with_suffix(".pdf")).pages
    assert "no pathologist has checked them" in " ".join(" ".join(page.extract_text() for page in pages).split())
