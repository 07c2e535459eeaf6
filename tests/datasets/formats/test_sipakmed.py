from drawn import objects_of, save, texture, write

from coverslip import read_dataset


def test_each_cytoplasm_is_one_cell_of_its_folders_class(tmp_path):
    for shift, name in enumerate(["im_Dyskeratotic", "im_Parabasal"]):
        save(texture(shift), tmp_path / name / "001.bmp")
        write(tmp_path / name / "001_cyt01.dat", f"{10 + shift}.5,10\r\n60,10\r\n60,70\r\n")
        write(tmp_path / name / "001_nuc01.dat", "40,20\n50,20\n50,30\n")
        save(texture(5), tmp_path / name / "CROPPED" / "001_01.bmp")
        write(tmp_path / name / "CROPPED" / "001_01_cyt.dat", "1,1\n5,1\n5,5\n")
    dataset = read_dataset(tmp_path)
    assert objects_of(dataset, 0) + objects_of(dataset, 1) == [
        ("Dyskeratotic", [10.5, 10, 60, 70]),
        ("Parabasal", [11.5, 10, 60, 70]),
    ]
    assert dataset.problems == []
