import numpy as np
import pytest
from drawn import ignored_of, messages, objects_of, save, texture, write
from PIL import Image, ImageOps
from scipy import ndimage

from coverslip import CoverslipError, read_dataset
from coverslip.core import outlines


def read(folder, values, dtype, name="masks/a.png", shape=(150, 200)):
    save(texture(), folder / "images" / "a.jpg")
    mask = np.zeros(shape, dtype)
    mask[10:20, 10:30], mask[10:20, 30:40], mask[100:110, 50:60] = values
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(mask).save(folder / name)
    return read_dataset(folder)


@pytest.mark.parametrize(("dtype", "values"), [(np.uint8, (1, 2, 9)), (np.uint16, (256, 257, 40000))])
@pytest.mark.parametrize("name", ["masks/a.png", "masks/a.tif", "images/a_mask.png"])
def test_each_value_is_one_object_even_where_they_touch(tmp_path, dtype, values, name):
    dataset = read(tmp_path, values, dtype, name)
    assert [box for _, box in objects_of(dataset)] == [[10, 10, 30, 20], [30, 10, 40, 20], [50, 100, 60, 110]]
    assert dataset.problems == []


@pytest.mark.parametrize(("dtype", "value"), [(np.uint8, 255), (bool, True)])
def test_each_connected_part_of_a_binary_mask_is_one_object(tmp_path, dtype, value):
    dataset = read(tmp_path, [value] * 3, dtype, "masks/nucleus/a.png")
    assert objects_of(dataset) == [("nucleus", [10, 10, 40, 20]), ("nucleus", [50, 100, 60, 110])]


def test_a_mask_of_another_size_is_reported(tmp_path):
    dataset = read(tmp_path, (1, 2, 3), np.uint8, shape=(300, 400))
    assert not dataset.samples and "size differs" in messages(dataset)[0]


def test_black_objects_on_white_are_objects(tmp_path):
    read(tmp_path, [255] * 3, np.uint8)
    ImageOps.invert(Image.open(tmp_path / "masks" / "a.png")).save(tmp_path / "masks" / "a.png")
    assert [box for _, box in objects_of(read_dataset(tmp_path))] == [[10, 10, 40, 20], [50, 100, 60, 110]]


BOXES = [[10, 10, 40, 40], [100, 20, 130, 50], [60, 100, 90, 130], [150, 100, 180, 130]]


def painted(values, dtype=np.uint8):
    mask = np.zeros((150, 200, *np.shape(values[0])), dtype)
    for (x0, y0, x1, y1), value in zip(BOXES, values, strict=False):
        mask[y0:y1, x0:x1] = value
    return mask


def read_masks(folder, *masks):
    for number, mask in enumerate(masks):
        save(texture(number), folder / "images" / f"{number}.jpg")
        save(mask, folder / "masks" / f"{number}.png")
    return read_dataset(folder)


def test_values_that_repeat_are_classes_in_every_mask(tmp_path):
    dataset = read_masks(tmp_path, painted([1, 1, 1, 2]), painted([1, 2]), painted([2]))
    assert (dataset.counts(), dataset.problems) == ({"class 1": 4, "class 2": 3}, [])
    assert [box for _, box in objects_of(dataset)] == [*sorted(BOXES[:3]), BOXES[3]]


def test_a_value_inside_another_is_a_class_and_leaves_a_hole(tmp_path):
    mask = painted([128])
    mask[15:35, 15:35] = 255
    found = read_masks(tmp_path, mask).samples[0].findings
    assert (found.names, [outlines.area(outline) for outline in found.outlines]) == (
        ["class 128", "class 255"],
        [500, 400],
    )


def test_an_object_that_another_lies_across_is_one_object(tmp_path):
    mask = painted([1, 2])
    mask[5:45, 22:28] = 3
    assert read_masks(tmp_path, mask).counts() == {"object": 3}


@pytest.mark.parametrize(
    ("name", "table", "values"),
    [
        ("_classes.csv", "Pixel Value, Class\n0, background\n1, red\n2, blue\n", [1, 2]),
        ("class_names.txt", "_background_\nred\nblue", [1, 2]),
        ("labels.txt", "__ignore__\r\n_background_\r\nred\r\nblue\r\n", [1, 2]),
        ("classes.txt", "red\nblue\n", [1, 2]),
        ("classes.txt", "100 red\n255 blue\n", [100, 255]),
        ("data.yaml", "names: [background, red, blue]", [1, 2]),
        ("labelmap.txt", "# label:color_rgb:parts:actions\nbackground:0,0,0::\nblue:0,0,9::\nred:9,0,0::\n", [2, 1]),
        ("labelmap.txt", "background:0,0,0::\nblue:0,0,9::\nred:9,0,0::\n", [(9, 0, 0), (0, 0, 9)]),
        ("label_colors.txt", "0 0 0 background\n0 0 9 blue\n9 0 0 red\n", [(9, 0, 0), (0, 0, 9)]),
        ("class_dict.csv", "name,r,g,b\nblue,0,0,9\nred,9,0,0\n", [(9, 0, 0), (0, 0, 9)]),
    ],
)
def test_a_table_names_the_values(tmp_path, name, table, values):
    write(tmp_path / name, table)
    dataset = read_masks(tmp_path, painted(values))
    assert (objects_of(dataset), dataset.problems) == ([("blue", BOXES[1]), ("red", BOXES[0])], [])


@pytest.mark.parametrize(
    ("name", "table"), [("labelmap.txt", "Our classes\nbackground:0,0,0::"), ("_classes.csv", "value,class\none,red")]
)
def test_a_table_that_could_shift_the_names_is_refused(tmp_path, name, table):
    write(tmp_path / name, table)
    with pytest.raises(CoverslipError, match="line"):
        read_masks(tmp_path, painted([1, 2]))


def test_a_table_can_make_zero_a_class(tmp_path):
    write(tmp_path / "_classes.csv", "value,class\n0,stroma\n1,tumour")
    assert read_masks(tmp_path, painted([1, 1])).counts() == {"stroma": 1, "tumour": 2}


def test_a_list_of_names_that_may_start_at_zero_or_one_is_refused(tmp_path):
    write(tmp_path / "classes.txt", "stroma\ntumour")
    with pytest.raises(CoverslipError, match="value 0 or 1"):
        read_masks(tmp_path, painted([1, 1]))


@pytest.mark.parametrize("values", [[1, 2, 3, 4], [1, 1, 1, 1]])
def test_a_rim_of_255_is_an_ignored_place(tmp_path, values):
    mask = painted(values)
    mask[ndimage.binary_dilation(mask, np.ones((5, 5))) & (mask == 0)] = 255
    dataset = read_masks(tmp_path, mask)
    assert (dataset.counts(), dataset.problems, len(ignored_of(dataset))) == ({"object": 4}, [], 4)
    assert outlines.area(dataset.samples[0].ignored.outline(0)) == 34**2 - 30**2


def test_a_diagonal_line_of_one_pixel_parts_two_cells(tmp_path):
    mask = painted([255])
    np.fill_diagonal(mask, 0)
    mask[40, 40 - 31] = 255  # a stray pixel at a corner is no third
    assert read_masks(tmp_path, mask).counts() == {"object": 2}


def test_one_mask_that_its_class_fills_is_not_inverted(tmp_path):
    dataset = read_masks(tmp_path, 255 - painted([255]), painted([255]), painted([255, 255]))
    assert objects_of(dataset) == [("object", [0, 0, 200, 150])]


def test_smoothed_edges_are_reported(tmp_path):
    dataset = read_masks(tmp_path, ndimage.gaussian_filter(painted([255, 255]), 1))
    assert not dataset.samples and "smoothed" in messages(dataset)[0]


@pytest.mark.parametrize(
    ("image", "mask", "others"),
    [
        ("{}_img.tif", "{}_masks.tif", ["{}_img_flows.tif"]),
        ("{}.png", "{}_cp_masks.png", ["{}_cp_output.png", "{}_outlines.png"]),
        ("train/{}_jpg.rf.1f.jpg", "train/{}_jpg.rf.1f_mask.png", []),
        ("Training - Images/{}.tif", "Training - Masks/{}.tif", []),
        ("train_images/{}.jpg", "train_gt/{}.png", []),
        ("default/{}.jpg", "defaultannot/{}.png", []),
        ("photos/image_{}.jpg", "truth/mask_{}.png", []),
        ("foto/{}.jpg", "contorni/{}.png", []),
        ("{}_json/img.png", "{}_json/label.png", ["{}_json/label_viz.png"]),
        ("JPEGImages/{}.jpg", "SegmentationObjectPNG/{}.png", ["SegmentationObjectVisualization/{}.jpg"]),
        ("f{0}/images/f{0}.png", "f{}/masks/3fa9.png", []),
    ],
)
def test_masks_are_found_under_the_names_that_tools_give_them(tmp_path, image, mask, others):
    for number in range(2):
        for name in image, *others:
            path = tmp_path / name.format(number)
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(texture(number)).save(path)
        (tmp_path / mask.format(number)).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(painted([1, 2, 3][: number + 2])).save(tmp_path / mask.format(number))
    dataset = read_dataset(tmp_path)
    assert [(s.file, len(s.findings)) for s in dataset.samples] == [(image.format(0), 2), (image.format(1), 3)]
    assert dataset.problems == []


def test_vocs_two_masks_give_touching_objects_their_classes_and_split(tmp_path):
    save(texture(), tmp_path / "JPEGImages" / "a.jpg")
    objects = painted([1, 3])
    objects[10:40, 25:40] = 2
    save(objects, tmp_path / "SegmentationObject" / "a.png")
    classes = Image.fromarray(painted([7, 5]))
    classes.putpalette([0] * 15 + [0, 0, 9] + [0] * 3 + [9, 0, 0])
    (tmp_path / "SegmentationClass").mkdir()
    classes.save(tmp_path / "SegmentationClass" / "a.png")
    write(tmp_path / "labelmap.txt", "background:0,0,0::\nblue:0,0,9::\nred:9,0,0::")
    write(tmp_path / "ImageSets" / "Segmentation" / "val.txt", "a\n")
    dataset = read_dataset(tmp_path)
    assert objects_of(dataset) == [("blue", BOXES[1]), ("red", [10, 10, 25, 40]), ("red", [25, 10, 40, 40])]
    assert (dataset.samples[0].split, dataset.problems) == ("valid", [])
