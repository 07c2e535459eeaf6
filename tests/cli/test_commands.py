import json
import signal
import subprocess
import sys

import pytest
from drawn import save, texture, voc, write

FORBID = """
import sys
sys.modules["torch"] = sys.modules["dask"] = sys.modules["distributed"] = None
def no_network(event, details):
    if event.startswith("socket.") and event != "socket.gethostname":
        raise SystemExit(f"network use: {event}")
sys.addaudithook(no_network)
from coverslip.cli import main
main()
"""


def without_torch_or_network(*arguments):
    return subprocess.run([sys.executable, "-c", FORBID, *map(str, arguments)], capture_output=True, text=True)


def test_analyze_writes_every_output_without_torch_or_a_network(case, tmp_path):
    options = "--model", "nasal", "--keep-unfit", "--info", "lab=A=B"
    done = without_torch_or_network("analyze", case, "--out", tmp_path / "out", *options)
    assert done.returncode == 0, done.stderr
    written = {path.name for path in (tmp_path / "out").glob("[!.]*")}
    assert written - {"pictures.sqlite", "columns.npz"} == {
        "report.html",
        "report.pdf",
        "report.fhir.json",
        "result.json",
        "findings.csv",
        "findings.coco.json",
        "geojson",
    }
    assert json.loads((tmp_path / "out" / "result.json").read_text())["info"] == {"lab": "A=B"}


def test_train_without_its_extra_says_how_to_get_it(discs, tmp_path):
    done = without_torch_or_network("train", discs, "--out", tmp_path / "model")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and ".[train]" in done.stderr


def test_one_unreadable_photograph_does_not_stop_the_case(run, case, tmp_path):
    (case / "field-1.jpg").write_bytes((case / "field-1.jpg").read_bytes()[:9000])
    done = run("analyze", case, "--model", "nasal", "--keep-unfit", "--out", "out")
    assert done.returncode == 3 and "field-1.jpg" in done.stderr
    fields = json.loads((tmp_path / "out" / "result.json").read_text())["fields"]
    assert [field["status"] for field in fields] == ["ok", "unreadable", "ok"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing --model nasal", "missing does not exist"),
        ("empty --model nasal", "has no photographs"),
        ("broken --model nasal", "The file is empty"),
        ("case --model nasel", "keratin, nasal"),
        ("case --model nasal --scale 0", "above 0"),
        ("case --model nasal --scale 0.001", "200 megapixels"),
        ("case --model nasal --mpp 0.1 --scale 2", "not both"),
        ("case --model nasal --min-score 50", "between 0 and 1"),
        ("case --model nasal --info P-77", "KEY=VALUE"),
    ],
)
def test_a_refusal_is_one_message_and_writes_nothing(run, case, tmp_path, arguments, cause):
    write(tmp_path / "empty" / "notes.txt", "")
    write(tmp_path / "broken" / "a.jpg", "")
    done = run("analyze", *arguments.split(), "--out", "out")
    assert (done.returncode, done.stderr.count("error:")) == (2, 1) and cause in done.stderr
    assert not (tmp_path / "out").exists()


def test_check_exits_0_when_clean_and_writes_a_contact_sheet(run, discs, tmp_path):
    assert run("check", discs).returncode == 0
    assert (tmp_path / "check-report" / "check.html").read_text(encoding="utf-8").count("<image ") >= 32


def test_check_exits_3_with_problems_and_prints_only_json(run, tmp_path):
    save(texture(), tmp_path / "data" / "a.jpg")
    write(tmp_path / "data" / "a.xml", voc([("cell", (1, 1, 9, 9)), ("cell", (5, 5, 5, 9))]))
    done = run("check", "data", "--json")
    facts = json.loads(done.stdout)
    assert (done.returncode, facts["format"], facts["images"], facts["objects"], facts["classes"]) == (
        3,
        "voc",
        1,
        2,
        {"cell": 2},
    )
    assert facts["problems"][0]["file"] == "a.xml"


def test_convert_evaluate_and_list_say_what_they_did(run, discs, trained):
    assert "Wrote 40 images" in run("convert", discs, "--to", "yolo", "--out", "yolo").stdout
    assert "on 6 images" in run("evaluate", discs, "--model", trained.folder, "--out", "scores").stdout
    assert all(word in run("list").stdout for word in ("nasal", "centers"))


def test_training_goes_on_after_a_kill(run, discs, tmp_path):
    arguments = ["train", str(discs), "--out", "model", "--epochs", "2", "--set", "crop=64", "--set", "zoom=0.5"]
    with subprocess.Popen(
        [sys.executable, "-m", "coverslip", *arguments], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as first:
        next(line for line in first.stderr if line.startswith("Training"))
        first.send_signal(signal.SIGKILL)
    assert not (tmp_path / "model").exists()
    done = run(*arguments)
    assert done.returncode == 0 and "Resuming" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
