import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from drawn import save, write_discs
from filelock import FileLock
from hypothesis import HealthCheck, settings
from tissue import write_sections

import coverslip
from coverslip.assays.storage import load_assay
from coverslip.images.photo import Photo
from coverslip.images.synthetic import nasal_field
from coverslip.inference.judging import Judge
from coverslip.inference.options import Options
from coverslip.inference.profiles import Profile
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
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking", "--disable-gpu"]
        )


@pytest.fixture(scope="session")
def model(fields):
    """The bundled nasal model, which has also learnt what synthetic fields look like, as it would a lab's.

    It leaves out blank, blurred and foreign fields as any model does. It reads no scale, which drawn cells do not tell.
    """
    nasal = coverslip.load_model("nasal")
    stages = nasal.card.stages and nasal.card.stages.model_copy(update={"scale": None})
    nasal = replace(nasal, card=nasal.card.model_copy(update={"stages": stages}))
    judge = Judge(nasal, Options(nasal.assay))
    empty = nasal.empty_field("", 1024, 768)
    described = []
    for number, pixels in enumerate(fields):
        other_camera = cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR)
        sparse = np.full_like(pixels, np.median(pixels[::16, ::16], axis=(0, 1)))
        sparse[200:500, 300:700] = other_camera[200:500, 300:700]
        for copy in other_camera if number % 2 else pixels, sparse:
            described.append(judge(empty, Photo(copy, 1024, 768), pictured=False).description)
    known = [description for description in described if description]
    return replace(nasal, profiles=[*nasal.profiles, Profile.of(known, [None] * len(known))])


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


@pytest.fixture(scope="session")
def sections(tmp_path_factory):
    """A synthetic dataset of masks whose values are classes, beside its assay."""
    return write_sections(tmp_path_factory.mktemp("data") / "sections", 24)


@pytest.fixture(scope="session")
def mapper(sections, train_once):
    assay = load_assay(sections.with_suffix(".toml"))
    settings = {"crop": 96, "batch": 6, "hue": 0, "fade": 0, "scale": 0.2}
    return train_once(sections, "sections-model", assay, epochs=10, mpp=2, settings=settings)
