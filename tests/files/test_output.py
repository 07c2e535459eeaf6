import os
import subprocess
import sys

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


def test_a_table_that_is_open_in_excel_leaves_all_old_files_as_they_were(tmp_path, monkeypatch):
    def replace(source, target):
        if str(target).endswith("m.csv"):
            raise PermissionError(13, "The file is being used by another process")
        real(source, target)

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    publish(tmp_path / "out", dict.fromkeys(["a.csv", "m.csv", "z.csv", "gone", "report.html"], "old"))
    before, real = contents(), os.replace
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(CoverslipError, match=r"m\.csv cannot be replaced, so nothing was changed"):
        publish(tmp_path / "out", dict.fromkeys(["a.csv", "b", "m.csv", "z.csv", "report.html"], "new"), replaces="g")
    assert contents() == before


def test_the_next_run_removes_what_a_killed_one_left_and_not_what_a_live_one_is_writing(tmp_path):
    killed = "with output_folder(Path(sys.argv[1])) as scratch: (scratch / 'report.html').touch(); os._exit(9)"
    imports = "import os, sys; from pathlib import Path; from coverslip.files.output import output_folder"
    subprocess.run([sys.executable, "-c", f"{imports}\n{killed}", tmp_path / "deep" / "a"])
    assert len(list(tmp_path.rglob("report.html"))) == 1
    with output_folder(tmp_path / "deep" / "b") as scratch:
        write(scratch / "live", "b")
        publish(tmp_path / "deep" / "c", {"other": "c"})
    assert sorted(path.name for path in (tmp_path / "deep").iterdir()) == ["b", "c"]
    assert (tmp_path / "deep" / "b" / "live").read_text() == "b" and not list(tmp_path.rglob("report.html"))
