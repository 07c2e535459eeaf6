import numpy as np
import pytest
from drawn import agreement, save
from PIL import Image

import coverslip


@pytest.fixture(scope="module")
def result(fields, model):
    return coverslip.analyze(fields[:2], model)


def test_an_array_an_image_and_a_file_give_the_same_findings(result, fields, model, tmp_path):
    mixed = coverslip.analyze([Image.fromarray(fields[0]), save(fields[1], tmp_path / "second.png")], model)
    assert [agreement(a.findings, b.findings) for a, b in zip(result.fields, mixed.fields, strict=True)] == [1, 1]


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: pixels / 255,
        lambda pixels: pixels.astype(np.uint16) * 257,
        lambda pixels: np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)]),
        np.asfortranarray,
    ],
    ids=["floats", "16 bits", "alpha", "column order"],
)
def test_an_array_in_another_form_gives_the_same_findings(change, result, fields, model):
    [field] = coverslip.analyze(change(fields[0]), model).fields
    assert agreement(field.findings, result.fields[0].findings) == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [([], "empty"), (3, "of the type int"), (np.zeros(5), "shape"), (["nowhere.jpg", "b.jpg"], "is not a file")],
)
def test_what_is_no_image_is_refused_by_name(given, message, model):
    with pytest.raises(coverslip.CoverslipError, match=message):
        coverslip.analyze(given, model)


def test_the_table_has_a_row_for_each_counted_cell(result):
    table = result.to_pandas()
    assert table.groupby("label").size().to_dict() == {name: count for name, count in result.counts.items() if count}
    assert table[table.field == 1][["x0", "y0", "x1", "y1"]].to_numpy() == pytest.approx(
        result.fields[1].findings.boxes
    )


def test_the_picture_has_each_cells_box_in_its_colour(result):
    picture = result.plot(1)
    field = result.fields[1]
    left, _, right, bottom = field.findings.boxes[0] * picture.width / field.width
    colour = Image.new("RGB", (1, 1), result.assay.colors[field.findings.names[0]]).getpixel((0, 0))
    edge = np.asarray(picture)[int(bottom) - 3 : int(bottom) + 2, int((left + right) / 2)]
    assert colour in map(tuple, edge.tolist())
    with pytest.raises(coverslip.CoverslipError, match="no field 2"):
        result.plot(2)


def test_a_result_shows_itself_briefly(result):
    assert len(repr(result)) < 200
    assert len(repr(result.fields[0])) < 200
    assert f"<td>{result.counts['neutrophil']}</td>" in result._repr_html_()


def test_a_case_of_arrays_is_saved_with_its_pictures_and_loaded_again(result, tmp_path):
    result.save(tmp_path / "report")
    loaded = coverslip.load_result(tmp_path / "report")
    assert loaded.counts == result.counts
    assert loaded.plot(0).size == result.plot(0).size
    assert loaded.fields[0].findings.embeddings == pytest.approx(result.fields[0].findings.embeddings, abs=0.05)
