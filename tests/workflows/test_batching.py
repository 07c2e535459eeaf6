import csv
import os
import shutil
import subprocess
import sys
import time

import pytest
from distributed import Client
from drawn import save, write
from scans import mosaic, write_slide
from serving import sign

import coverslip
from coverslip.cases.reviewed import ReviewedCase
from coverslip.inference import storage
from coverslip.inference.storage import read_card

ODD = "=b <i>#1"
OPTIONS = {"scale": 1.0, "keep_unfit": True}


@pytest.fixture(scope="module")
def originals(fields, tmp_path_factory):
    cases = tmp_path_factory.mktemp("originals")
    for number, name in enumerate(["a", ODD, "c", "d"]):
        save(fields[number], cases / name / "1.jpg")
    write(cases / "c" / "2.jpg", "")
    write(cases / "broken.svs", "not a slide")
    write_slide(cases / "slide.tiff", mosaic([*fields[:6], None, None], 8))
    write_slide(cases / "tall.tiff", mosaic(fields[4:], 1))
    return cases


@pytest.fixture(scope="module")
def undisturbed(originals, tmp_path_factory):
    return coverslip.batch(originals, "nasal", tmp_path_factory.mktemp("undisturbed"), **OPTIONS)


@pytest.fixture
def again(originals, undisturbed, tmp_path):
    """Runs on a copy of the cases and of their reports."""
    shutil.copytree(originals, tmp_path / "cases")
    shutil.copytree(undisturbed.page.parent, tmp_path / "out")
    return lambda **options: {
        row.case: row
        for row in coverslip.batch(tmp_path / "cases", "nasal", tmp_path / "out", **OPTIONS | options).rows
    }


def outputs(folder):
    """Every file, with the content of those that hold results."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {p.relative_to(folder): p.name in ("result.json", "cases.csv") and p.read_bytes() for p in files}


def test_each_case_has_a_row_and_a_bad_one_stops_nothing(originals, undisturbed):
    with undisturbed.page.with_name("cases.csv").open(encoding="utf-8-sig") as stream:
        rows = {row["case"]: row for row in csv.DictReader(stream)}
    assert {name: row["status"] for name, row in rows.items()} == dict.fromkeys(
        ["'" + ODD, "a", "d", "slide", "tall"], "done"
    ) | {"broken": "failed", "c": "incomplete"}
    alone = coverslip.analyze(originals / "slide.tiff", "nasal", **OPTIONS).counts
    assert (rows["slide"]["neutrophil"], rows["slide"]["mast cell"]) == (str(alone["neutrophil"]), "not assessed")


def test_the_index_leads_to_each_report(undisturbed, browser):
    page = browser.new_page()
    page.goto(undisturbed.page.as_uri())
    assert "OpenSlide does not know it" in page.locator("tbody tr").first.inner_text()
    page.get_by_role("link", name=ODD).click()
    assert ODD in page.inner_text("body")
    page.close()


def test_a_rerun_does_only_what_is_missing_or_changed(again, fields, tmp_path):
    save(fields[9], tmp_path / "cases" / "a" / "1.jpg")
    os.utime(tmp_path / "cases" / "c" / "1.jpg")
    (tmp_path / "out" / "d" / "geojson" / "1.jpg.geojson").unlink()
    assert {name for name, row in again().items() if row.fresh} == {"a", "d"}
    for slide in (tmp_path / "cases").glob("*.tiff"):
        slide.unlink()
    assert {name for name, row in again(min_score=0.5).items() if row.fresh} == {"a", ODD, "c", "d"}


def test_a_review_is_never_replaced(again, fields, tmp_path):
    ReviewedCase.open(tmp_path / "out" / "a").edit({"object/1/0": {"label": None}}, 0)
    before = outputs(tmp_path / "out" / "a")
    save(fields[9], tmp_path / "cases" / "a" / "1.jpg")
    row = again()["a"]
    assert row.reviewed and "not analysed again" in row.message and outputs(tmp_path / "out" / "a") == before


def test_the_index_and_the_table_follow_a_signature_at_once_and_after_a_rerun(again, tmp_path):
    def row_of_a():
        with (tmp_path / "out" / "cases.csv").open(encoding="utf-8-sig") as stream:
            return next(row for row in csv.DictReader(stream) if row["case"] == "a")

    drafted = row_of_a()
    ReviewedCase.open(tmp_path / "out" / "a").edit({"object/1/900": {"label": "neutrophil", "box": [1, 1, 9, 9]}}, 0)
    assert sign(tmp_path / "out" / "a", comment="Her own words") is None
    signed = row_of_a()
    assert (signed["headline"], signed["signer"]) == ("Her own words", "Dr A")
    assert int(signed["neutrophil"]) == int(drafted["neutrophil"]) + 1
    assert "a/signed/1/report.html" in (tmp_path / "out" / "index.html").read_text()
    assert again()["a"].version == 1 and row_of_a() == signed


def test_other_photographs_under_a_case_s_name_do_not_cost_its_report(again, fields, tmp_path):
    before = (tmp_path / "out" / "a" / "result.json").read_bytes()
    save(fields[9], tmp_path / "cases" / "a" / "1.jpg")
    assert "a (earlier 1)" in again()["a"].message
    assert (tmp_path / "out" / "a (earlier 1)" / "result.json").read_bytes() == before


def test_the_model_is_loaded_once(case, tmp_path, monkeypatch):
    cards = []
    monkeypatch.setattr(storage, "read_card", lambda folder: cards.append(folder) or read_card(folder))
    assert coverslip.batch(case.parent, "nasal", tmp_path / "out").rows[0].fresh and len(cards) == 1


def test_a_report_with_a_patients_details_is_not_replaced(again, case, tmp_path):
    coverslip.analyze(case, "nasal", info={"patient_id": "X1"}).save(tmp_path / "out" / "a")
    assert "never replaces" in again()["a"].message and "X1" in (tmp_path / "out" / "a" / "result.json").read_text()


def test_what_would_mislabel_every_case_is_refused(originals, tmp_path):
    with pytest.raises(coverslip.CoverslipError, match="patient_id"):
        coverslip.batch(originals, "nasal", tmp_path, info={"patient_id": "7"})
    with pytest.raises(coverslip.CoverslipError, match="no subfolder and no slide"):
        coverslip.batch(originals / "a", "nasal", tmp_path)


def started(cases, out, *options):
    """The command, once it has written its first case."""
    command = [sys.executable, "-m", "coverslip", "batch", cases, "--model=nasal", "--scale=1", "--keep-unfit"]
    process = subprocess.Popen([*command, "--out", out, *options])
    while not any(out.glob("*/.batch.json")):
        assert process.poll() is None
        time.sleep(0.02)
    return process


def test_a_killed_batch_goes_on_to_the_same_results(originals, undisturbed, tmp_path, run):
    with started(originals, tmp_path / "out") as process:
        process.kill()
    assert not (tmp_path / "out" / "tall").exists()
    done = run("batch", originals, "--model", "nasal", "--scale", "1", "--keep-unfit", "--out", "out")
    assert done.returncode == 3 and "7 cases: 5 done, 1 incomplete, 1 failed." in done.stdout
    assert outputs(tmp_path / "out") == outputs(undisturbed.page.parent)


@pytest.fixture
def dask(tmp_path):
    """Starts a scheduler and so many workers on this machine. Gives its address, and the processes."""
    processes = []

    def start(workers):
        file = tmp_path / "scheduler.json"
        common = ["--scheduler-file", file, "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        roles = [["scheduler", "--port=0"]] + [["worker", "--no-nanny", "--nthreads=1"]] * workers
        processes.extend(subprocess.Popen([sys.executable, "-m", "dask", *role, *common]) for role in roles)
        with Client(scheduler_file=str(file)) as client:
            client.wait_for_workers(workers, timeout=90)
            return client.scheduler.address, processes

    yield start
    for process in processes:
        process.kill()
        process.wait()


def test_two_workers_share_a_slide_and_the_loss_of_one_changes_nothing(dask, originals, undisturbed, tmp_path):
    address, (_, worker, _) = dask(2)
    (tmp_path / "one").mkdir()
    (tmp_path / "one" / "slide.tiff").symlink_to(originals / "slide.tiff")
    coverslip.batch(tmp_path / "one", "nasal", tmp_path / "more", scheduler=address, **OPTIONS)
    with Client(address) as client:
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert [count > 0 for count in executed.values()] == [True, True]

    with started(originals, tmp_path / "out", "--scheduler", address) as process:
        worker.kill()
    assert process.returncode == 3 and outputs(tmp_path / "out") == outputs(undisturbed.page.parent)


def test_a_lost_scheduler_stops_the_batch_and_fails_no_case(dask, originals, tmp_path):
    address, (scheduler, _) = dask(1)
    process = started(originals, tmp_path / "out", "--scheduler", address)
    scheduler.terminate()
    assert process.wait(90) == 2 and not (tmp_path / "out" / "cases.csv").exists()
