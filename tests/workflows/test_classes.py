"""The task `classify` from end to end, on synthetic tissue."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from drawn import save, tissue, write, write_tissues
from pypdf import PdfReader

import coverslip
from coverslip.images.photo import Photo, read_photo
from coverslip.images.preview import from_jpeg
from coverslip.inference import descriptions


@pytest.fixture(scope="module")
def tissues(tmp_path_factory):
    return write_tissues(tmp_path_factory.mktemp("data") / "tissues", 80)


@pytest.fixture(scope="module")
def classifier(tissues, train_once):
    return train_once(tissues, "tissues", "oscc", epochs=12, settings={"side": 96})


@pytest.fixture(scope="module")
def lenient(classifier):
    """The model was measured on too few fields to be proven by the built-in assay."""
    return classifier.assay.model_copy(update={"proof": classifier.assay.proof.model_copy(update={"min_examples": 2})})


def biopsy(folder, *crowded):
    for number, kind in enumerate(crowded):
        save(tissue(1000 + number, kind), folder / f"{number}.png")
    return folder


def text_of(out):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(out / "report.pdf").pages).split())


def test_evaluation_is_broken_down_by_magnification_and_by_microscope(classifier, tissues, tmp_path):
    evaluation = coverslip.evaluate(tissues, classifier)
    metrics = evaluation.metrics
    assert metrics["overall"]["auc"] == 1 and metrics["overall"]["largest_class_accuracy"] == 0.5
    assert {column: list(parts) for column, parts in metrics["by"].items()} == {
        "magnification": ["100x", "400x"],
        "microscope": ["A", "B"],
    }
    assert sum(part["images"] for part in metrics["by"]["microscope"].values()) == metrics["images"] == 12
    assert "magnification: 400x" in evaluation.save(tmp_path / "out").read_text()
    with pytest.raises(coverslip.CoverslipError, match='no column "stain"'):
        coverslip.evaluate(tissues, classifier, by=["Stain"])


def test_one_positive_field_among_many_leads_the_report(classifier, lenient, tmp_path):
    result = coverslip.analyze(biopsy(tmp_path / "case", *[False] * 7, True), classifier, assay=lenient)
    out = result.save(tmp_path / "report").parent
    assert result.counts["oscc"] == 1 and sum(result.counts.values()) == 8
    assert "Carcinoma pattern flagged in 1 of 8 fields" in text_of(out)
    page = (out / "report.html").read_text()
    assert page.index('id="judged8"') < page.index('id="judged1"')
    field = json.loads((out / "result.json").read_text())["fields"][7]
    assert (
        field["label"] == "oscc"
        and sum(field["probabilities"].values()) == pytest.approx(1, abs=1e-3)
        and "findings" not in field
    )
    assert list(csv.reader((out / "findings.csv").read_text(encoding="utf-8-sig").splitlines()))[8][3] == "oscc"


def test_a_carcinoma_at_the_edge_of_a_wide_photograph_is_seen_and_mapped(classifier, tmp_path):
    wide = np.hstack([tissue(1, False), tissue(2, False), tissue(3, False), tissue(4, True)])
    [field] = coverslip.analyze(save(wide, tmp_path / "wide.png"), classifier).fields
    light = from_jpeg(field.maps["evidence"]).mean(axis=(0, 2)) / wide.mean(axis=(0, 2))
    assert field.label == "oscc" and light[300:].mean() > light[:270].mean() + 0.2


def test_the_map_is_dark_on_bare_glass(classifier):
    half_glass = tissue(4, True, (192, 192))
    half_glass[:, 96:] = 245
    [field] = coverslip.analyze(half_glass, classifier, keep_unfit=True).fields
    light = from_jpeg(field.maps["evidence"]).mean(axis=(0, 2)) / half_glass.mean(axis=(0, 2))
    assert light[104:].max() < 0.32 and light[:60].mean() > 0.6


def test_a_classifier_knows_another_specimen_by_its_own_features(classifier, fields, monkeypatch):
    monkeypatch.delattr(descriptions, "_shared_network")
    judged = coverslip.analyze([tissue(7, True), fields[0]], classifier).fields
    assert [field.reason for field in judged] == [None, "other_specimen"]


def test_with_folds_every_learnt_image_is_scored_once_and_each_microscope_apart(tissues, run, tmp_path):
    settings = ["--set", "backbones=handcrafted", "--set", "side=48", "--set", "region=false", "--set", "rounds=30"]
    done = run("train", tissues, "--recipe", "fusion", "--folds", 2, "--out", "model", *settings)
    card = coverslip.load_model(tmp_path / "model").card
    assert (card.quality.folds, card.quality.images) == (2, card.data.images)
    assert sum(card.quality.parts[f"microscope: {name}"].images for name in "AB") == card.data.images
    assert card.quality.auc > 0.9 and "microscope: B" in done.stdout


def test_the_same_square_at_many_times_the_pixels_gets_the_same_answer(classifier):
    small = tissue(5, True)
    answers = [classifier.answer(Photo(p, len(p), len(p))) for p in (small, small.repeat(7, axis=0).repeat(7, axis=1))]
    assert classifier.probabilities(answers[1]) == pytest.approx(classifier.probabilities(answers[0]), abs=0.01)


def test_normal_is_worded_with_care_and_never_said_by_an_unproven_model(classifier, lenient, tmp_path):
    case = biopsy(tmp_path / "case", False, False)
    texts = [
        text_of(coverslip.analyze(case, classifier, assay=a, min_score=0.5).save(tmp_path / "out").parent)
        for a in (lenient, None)
    ]
    assert "No carcinoma pattern flagged; dysplasia not assessed" in texts[0]
    assert "no carcinoma" not in texts[1].lower() and "These fields were not assessed" in texts[1]


def test_fields_that_were_not_judged_come_first_and_a_grey_one_is_uncertain(classifier, lenient, tmp_path):
    case = biopsy(tmp_path / "case", False)
    save(np.zeros((96, 96, 3), np.uint8), case / "black.png")
    save(tissue(9, False)[..., 1], case / "grey.png")
    write(case / "broken.png", "")
    result = coverslip.analyze(case, replace(classifier, profiles=[]), assay=lenient)
    text = text_of(result.save(tmp_path / "out").parent)
    assert [field.get("label") for field in result.to_json()["fields"][1:]] == [None, None, "uncertain"]
    assert text.index("2 fields need a human look") < text.index("uncertain")


def test_grades_are_learnt_from_outlined_regions_whose_patches_stay_in_their_image_s_split(tmp_path):
    for seed in range(12):
        thirds = [tissue(seed, False, (128, 192)), tissue(seed, True, (128, 192)), tissue(seed, True, (128, 192)) // 2]
        save(np.hstack(thirds), tmp_path / "data" / f"{seed}.png")
        regions = [
            {
                "type": "Feature",
                "geometry": {
                    "type": "Polygon",
                    "coordinates": [[[x, 0], [x + 128, 0], [x + 128, 192], [x, 150], [x, 0]]],
                },
                "properties": {"classification": {"name": name}},
            }
            for x, name in ((0, "Well differentiated"), (128, "G2"), (256, "poor"))
        ]
        write(tmp_path / "data" / f"{seed}.geojson", regions)
    settings = {"side": 32, "patch": 64, "width": 8, "optimizer": "sgd", "dropout": 0.1, "batch": 8}
    model = coverslip.train(
        tmp_path / "data", tmp_path / "model", "oscc-grade", recipe="resnet13-a", epochs=15, settings=settings
    )
    metrics = coverslip.evaluate(tmp_path / "data", model).metrics
    assert metrics["overall"]["examples"] == 3 * metrics["images"] == 6 and metrics["overall"]["accuracy"] > 0.8

    for number, pixels in enumerate(
        [tissue(50, False, (384, 192)), tissue(51, False, (384, 192)), tissue(52, True, (384, 192)) // 2]
    ):
        save(pixels, tmp_path / "case" / f"{number}.png")
    result = coverslip.analyze(tmp_path / "case", model, min_score=0, keep_unfit=True)
    assert "Grade not assessed" in text_of(result.save(tmp_path / "out").parent)  # on so few examples
    lenient = model.assay.model_copy(update={"proof": model.assay.proof.model_copy(update={"min_examples": 1})})
    result = coverslip.analyze(tmp_path / "case", model, min_score=0, keep_unfit=True, assay=lenient)
    assert (result.summary["predominant"], result.summary["worst"]) == ("well", "poor")
    assert "worst: poorly differentiated (1 of 3 fields)" in text_of(result.save(tmp_path / "out").parent)


def test_fusion_reads_its_features_from_the_cache_and_shows_its_region(tissues, tmp_path):
    def stages_of(classifier):
        stages, settings = set(), {"backbones": "handcrafted", "side": 96, "classifier": classifier, "copies": 1}
        model = coverslip.train(
            tissues,
            tmp_path / classifier,
            recipe="fusion",
            settings=settings,
            progress=lambda stage, *_: stages.add(stage),
        )
        assert model.card.quality.auc > 0.9
        return stages

    assert stages_of("ann") - stages_of("xgboost") == {"Features of handcrafted"}
    page = coverslip.analyze(biopsy(tmp_path / "case", True), tmp_path / "ann").save(tmp_path / "out")
    assert "region of interest" in page.read_text() and "region of interest" in text_of(page.parent)


def test_a_class_from_one_patient_only_is_refused(tmp_path):
    write_tissues(tmp_path / "data", 6)
    with pytest.raises(coverslip.CoverslipError, match="split has no example of"):
        coverslip.train(tmp_path / "data", tmp_path / "model")


def test_the_central_square_of_a_full_photograph_gets_its_small_copys_answer(data, tmp_path):
    gaps = []
    for original in (data / "oral-fullsize").glob("*.jpg"):
        pixels = read_photo(original).pixels
        top, left = ((length - 1536) // 2 for length in pixels.shape[:2])
        square = save(pixels[top : top + 1536, left : left + 1536], tmp_path / "square.bmp")
        paths = square, next((data / "oral").rglob(original.name))
        full, copy = (coverslip.analyze(path, "oscc", keep_unfit=True).fields[0] for path in paths)
        assert full.label == copy.label
        gaps.append(abs(full.probabilities["oscc"] - copy.probabilities["oscc"]))
    assert np.median(gaps) < 0.03 and max(gaps) < 0.25
