import pytest
from drawn import write

from coverslip import CoverslipError
from coverslip.files.output import output_folder


def publish(folder, files, **options):
    with output_folder(folder, **options) as scratch:
        for name, text in files.items():
            write(scratch / name, text)


def test_a_failure_leaves_nothing_behind(tmp_path):
    with pytest.raises(RuntimeError), output_folder(tmp_path / "deep" / "out") as scratch:
        write(scratch / "a", "half")
        raise RuntimeError
    assert list(tmp_path.iterdir()) == []


def test_a_second_run_replaces_its_own_files_and_keeps_others(tmp_path):
    publish(tmp_path / "out", {"a": "1", "parts/old": "1", "model": "1"})
    write(tmp_path / "out" / "parts" / "notes", "mine")
    publish(tmp_path / "out", {"a": "2"}, replaces="parts/")
    left = {path.name: path.read_text() for path in (tmp_path / "out").rglob("[!.]*") if path.is_file()}
    assert left == {"a": "2", "notes": "mine", "model": "1"}


@pytest.mark.parametrize("was_ours", [False, True])
def test_a_file_that_someone_else_wrote_or_edited_is_never_replaced(tmp_path, was_ours):
    if was_ours:
        publish(tmp_path / "out", {"a": "ours"})
    write(tmp_path / "out" / "a", "theirs")
    with pytest.raises(CoverslipError, match="will not be replaced"):
        publish(tmp_path / "out", {"b": "new", "a": "new"})
    assert [path.read_text() for path in (tmp_path / "out").glob("[!.]*")] == ["theirs"]
