import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def call(*arguments, **options):
    done = subprocess.run([*map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_analyses_without_torch(source, case, tmp_path, tmp_path_factory):
    environment = tmp_path_factory.getbasetemp() / "installed"  # shared, so that dependencies install once
    python = environment / "bin" / "python"
    if not environment.exists():
        call(sys.executable, "-m", "venv", environment)
    if source == "wheel":
        call(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
        [package] = tmp_path.glob("*.whl")
        assert package.stat().st_size < 95e6
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git checkout")
    call(python, "-m", "pip", "uninstall", "--yes", "coverslip")
    call(python, "-m", "pip", "install", package)

    call(python, "-c", "import importlib.util; assert not any(map(importlib.util.find_spec, ['torch', 'dask']))")
    options = "--model", "nasal", "--keep-unfit", "--out", "report"
    call(environment / "bin" / "coverslip", "analyze", case, *options, cwd=tmp_path)
    assert sum(json.loads((tmp_path / "report" / "result.json").read_text())["counts"].values()) > 10
