import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from drawn import save, write_discs
from filelock import FileLock
from hypothesis import HealthCheck, settings

import coverslip
from coverslip.images.synthetic import nasal_field
from coverslip.training.version import code_digest

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """Real labelled images, which are kept beside the checkout."""
    folder = Path(os.environ.get("COVERSLIP_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real data is not in ../shared/data, nor in COVERSLIP_DATA")
    return folder


@pytest.fixture(scope="session")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture(scope="session")
def model():
    """The bundled nasal model, made to accept synthetic fields, which are unlike its training images."""
    return replace(coverslip.load_model("nasal"), profiles=[])


@pytest.fixture(scope="session")
def fields():
    """Twelve synthetic nasal fields."""
    return [nasal_field(seed) for seed in range(12)]


@pytest.fixture
def case(tmp_path, fields):
    for number in range(3):
        save(fields[number], tmp_path / "case" / f"field-{number}.jpg")
    return tmp_path / "case"


@pytest.fixture(scope="session")
def discs(tmp_path_factory):
    """A synthetic dataset of red and blue discs, with no splits."""
    return write_discs(tmp_path_factory.mktemp("data") / "discs", 40)


@pytest.fixture(scope="session")
def train_once(pytestconfig, tmp_path_factory):
    """`coverslip.train`, with a name in place of a folder.

    The model is kept in pytest's cache, for the other workers and for later runs with the same code and data.
    """

    def train(dataset, name, *arguments, **options):
        digest = hashlib.sha256(repr((code_digest(), arguments, options)).encode())
        for file in sorted(dataset.rglob("*.*")):
            digest.update(file.read_bytes())
        versions = pytestconfig.cache.mkdir("models") / name
        kept = versions / digest.hexdigest()[:16] / name
        with FileLock(versions.with_suffix(".lock")):
            if not kept.exists():
                shutil.rmtree(versions, ignore_errors=True)
                coverslip.train(dataset, kept, *arguments, **options)
            copy = shutil.copytree(kept.parent, tmp_path_factory.mktemp("models"), dirs_exist_ok=True)
        return coverslip.load_model(copy / name)

    return train


@pytest.fixture(scope="session")
def trained(discs, train_once):
    settings = {"crop": 96, "zoom": 0.7}
    return train_once(discs, "discs-model", epochs=8, settings=settings, credit="Drawn.", terms="Any use.")


@pytest.fixture
def run(tmp_path):
    """Run the command line as a user would."""

    def command(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "coverslip", *map(str, arguments)], capture_output=True, text=True, cwd=tmp_path
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return command
