import cv2
import numpy as np
import pytest
from drawn import COLOURS, save, write
from pypdf import PdfReader

import coverslip

ASSAY = 'name = "pearls"\nclasses = ["blue", "red"]\nsizes.noun = "pearl"\nproof.min_examples = {}\n'


def section(folder, pearls):
    """Five fields whose left three quarters are tissue, with discs of radius 16 in it."""
    for number in range(5):
        pixels = np.full((160, 224, 3), 232, np.uint8)
        pixels[:, :168] = 232, 200, 225
        for x, y in [(30 + 6 * number, 30 + 20 * number), (135 - 4 * number, 125 - 22 * number)][:pearls]:
            cv2.circle(pixels, (x, y), 16, COLOURS["red"], -1)
        cv2.putText(pixels, "x" * number, (170, 20), cv2.FONT_HERSHEY_PLAIN, 0.5, (222, 222, 222))
        save(pixels, folder / f"{number}.png")
    return folder


def test_sizes_density_and_share_of_the_tissue_on_synthetic_discs(trained, tmp_path):
    case, assay = section(tmp_path / "case", 2), write(tmp_path / "assay.toml", ASSAY.format(1))
    sizes = coverslip.analyze(case, trained, assay=assay, mpp=2, keep_unfit=True).summary["sizes"]
    assert (sizes["per_field"], sizes["unit"]) == (2, "µm")
    assert sizes["diameter"]["median"] == pytest.approx(2 * 33, rel=0.08)
    assert sizes["tissue_percent"] == pytest.approx(100 * 2 * np.pi * 16.5**2 / (168 * 160), rel=0.15)
    assert sizes["per_mm2"] == pytest.approx(2 / (168 * 160 * 4e-6), rel=0.03)
    assert coverslip.analyze(case, trained, assay=assay, keep_unfit=True).summary["sizes"]["per_mm2"] is None


@pytest.mark.parametrize(("needed", "words"), [(1, "No pearl was found"), (1000, "Pearls not assessed")])
def test_only_a_proven_model_may_say_that_there_are_none(trained, tmp_path, needed, words):
    result = coverslip.analyze(
        section(tmp_path / "case", 0), trained, assay=write(tmp_path / "a.toml", ASSAY.format(needed)), keep_unfit=True
    )
    assert words in PdfReader(result.save(tmp_path / "out").with_suffix(".pdf")).pages[0].extract_text()


@pytest.mark.parametrize("name", ["oscc-grade", "pap-sipakmed"])
def test_an_assay_without_a_model_says_how_to_train_one(name):
    with pytest.raises(coverslip.CoverslipError, match=f"coverslip train LABELLED_FOLDER --assay {name}"):
        coverslip.load_model(name)
