import shutil

import pytest
from drawn import save
from serving import Server, made_up_case

import coverslip


@pytest.fixture(scope="session")
def analysed(tmp_path_factory, fields, model):
    """The report of twelve synthetic nasal fields and a black one, whose photographs lie elsewhere."""
    root = tmp_path_factory.mktemp("analysed")
    for number, pixels in enumerate([*fields, 0 * fields[0]], 1):
        save(pixels, root / "photos" / f"synthetic-{number:02}.jpg")
    return coverslip.analyze(root / "photos", model).save(root / "report").parent


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    with Server(root) as running:
        running.root = root
        yield running


@pytest.fixture
def name(server, analysed, tmp_path):
    """A case of its own in the served folder."""
    shutil.copytree(analysed, server.root / tmp_path.name)
    return tmp_path.name


@pytest.fixture
def made_up(server, tmp_path):
    """Puts a `made_up_case` in the served folder, and returns its name."""

    def put(*arguments, **options):
        return made_up_case(*arguments, **options).save(server.root / tmp_path.name).parent.name

    yield put
    shutil.rmtree(server.root / tmp_path.name)  # other tests look at the list of cases


@pytest.fixture(scope="session")
def window(browser):
    """The tests share it, since a new one takes longer than most of them."""
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        yield context


@pytest.fixture
def page(window, server):
    page = window.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto(server.address)
    page.evaluate("localStorage.clear()")
    yield page
    page.close()
    assert errors == []
