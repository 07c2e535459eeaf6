"""What `help` shows of the public functions."""

import inspect
import re
import shutil
import textwrap

import pytest

import coverslip

FUNCTIONS = [name for name in coverslip.__all__ if inspect.isfunction(getattr(coverslip, name))]


def section(name, heading):
    found = re.search(rf"^{heading}:\n((?:    .*\n?|\n)+)", inspect.getdoc(getattr(coverslip, name)), re.MULTILINE)
    return textwrap.dedent(found[1]) if found else ""


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_documents_each_argument_and_shows_a_call(name):
    documented = re.findall(r"^(\w+): ", section(name, "Args"), re.MULTILINE)
    assert sorted(documented) == sorted(inspect.signature(getattr(coverslip, name)).parameters)
    assert f"coverslip.{name}(" in section(name, "Example")


@pytest.mark.parametrize(
    "name", ["catalogue", "check", "convert", "evaluate", "load_assay", "load_model", "read_dataset"]
)
def test_an_example_that_needs_no_case_and_no_training_runs(name, discs, trained, tmp_path, monkeypatch):
    for folder, source in ("smears", discs), ("blood", discs), ("blood-model", trained.folder):
        shutil.copytree(source, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    exec(section(name, "Example"), {"coverslip": coverslip})
