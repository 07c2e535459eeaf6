from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from coverslip.core.counting import count_once
from coverslip.core.field import Field, Reason
from coverslip.core.findings import By, Findings
from coverslip.core.overlap import Overlap
from coverslip.core.result import count

CLASSES = "plain", "rare", "flagged"
WIDTH = 400
HEIGHT = 300


def photograph(number, left, cells, top=0):
    """Of `cells` (x, y, class), which are 30 pixels across, it finds all that reach a third into it."""
    boxes = np.array([[x - left - 15, y - top - 15, x - left + 15, y - top + 15] for x, y, _ in cells], float)
    boxes = boxes.reshape(-1, 4).clip(0, [WIDTH, HEIGHT] * 2)
    found = Findings.labelled(CLASSES, boxes, [CLASSES.index(name) for *_, name in cells])
    overlap = Overlap(
        mosaic=1,
        matrix=((1, 0, left), (0, 1, top)),
        outline=((0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)),
        area_alone=1,
    )
    visible = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= 10
    return Field(f"{number}.jpg", WIDTH, HEIGHT, found[visible], id=number, overlap=overlap)


def pair(first="plain", second="plain", x=260):
    """One cell, which lies deeper in the first photograph."""
    cells = [[(x, 150, name)] if name else [] for name in (first, second)]
    return count_once([photograph(1, 0, cells[0]), photograph(2, 200, cells[1])], ["flagged"])


def marked(field, name):
    labels = np.array([CLASSES.index(name or "plain")])
    objects = replace(field.objects, labels=labels, counted=np.array([bool(name)]))
    return replace(field, objects=objects.marked_by(By.REVIEWER))


def counted(fields):
    return [field.findings.names for field in count_once(fields, ["flagged"])]


@given(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 300)), min_size=2, max_size=8), st.integers(0, 99))
def test_any_sweep_counts_each_cell_once_and_the_area_of_the_union(corners, seed):
    rng = np.random.default_rng(seed)
    cells = [(x, y, rng.choice(CLASSES)) for x in range(20, 900, 45) for y in range(20, 600, 45) if rng.random() < 0.2]
    alone = [photograph(number + 1, left, cells, top) for number, (left, top) in enumerate(corners)]
    found = {index for field in alone for index in field.objects.ids.tolist()}
    fields = count_once(alone)
    assert count(CLASSES, fields) == {name: sum(cells[i][2] == name for i in found) for name in CLASSES}
    union = shapely.union_all([shapely.box(x, y, x + WIDTH, y + HEIGHT) for x, y in corners])
    assert sum(field.area for field in fields) == pytest.approx(union.area / WIDTH / HEIGHT, rel=0.01)
    assert [field.cells.names for field in fields] == [field.objects.names for field in alone]
    assert not any(len(field.candidates) for field in fields)
    assert count_once(fields) == fields


def test_a_twin_names_the_view_that_counts():
    first, second = pair("rare", "plain")
    assert first.findings.names == second.cells.names == ["rare"]
    assert second.overlap.twins[0].model_dump() == {"field": 1, "finding": 0, "label": "rare"}


def test_a_cut_cell_counts_from_where_it_is_whole():
    assert counted(pair("plain", "rare", x=398)) == [[], ["rare"]]


def test_what_the_better_view_does_not_find_is_a_candidate():
    first, second = pair(None, "plain")
    assert (len(second.findings), len(second.candidates)) == (0, 1)
    assert counted([replace(first, reason=Reason.REVIEWER), second]) == [[], ["plain"]]


@pytest.mark.parametrize(("first", "expected"), [(None, 1), ("plain", 1), ("flagged", 0)])
def test_a_cell_that_any_view_flags_is_flagged_once(first, expected):
    names = counted(pair(first, "flagged"))
    assert (names[expected], names[1 - expected]) == (["flagged"], [])


def test_the_neighbour_of_a_field_that_is_left_out_counts_its_cells_and_area():
    first, second = pair()
    _, second = count_once([replace(first, reason=Reason.REVIEWER), second])
    assert (second.findings.names, second.area) == (["plain"], 1)


@pytest.mark.parametrize("name", [None, "rare"])
def test_the_twin_of_a_corrected_cell_does_not_come_back(name):
    first, second = pair("flagged", "flagged")
    expected = [name] if name else []
    assert counted([marked(first, name), second]) == [expected, []]
    assert counted([first, marked(second, name)]) == [[], expected]
    assert counted([replace(marked(first, name), reason=Reason.REVIEWER), second]) == [[], expected]


def test_a_point_that_a_reviewer_adds_on_a_cell_counted_elsewhere_adds_none():
    first, second = pair("plain", None)
    point = Findings.labelled(CLASSES, [[62, 148, 62, 148]], [1]).marked_by(By.REVIEWER)
    assert counted([first, replace(second, objects=point)]) == [[], ["rare"]]


def test_a_repeat_that_is_restored_counts_in_full():
    first, second = pair()
    fields = count_once([first, replace(second, repeat_of=1)])
    assert [(field.findings.names, field.area) for field in fields] == [(["plain"], 1)] * 2
