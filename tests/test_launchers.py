import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[1]


def test_a_double_click_serves_the_cases_in_the_home_folder(tmp_path):
    """The environment is this one, so that nothing is installed."""
    unpacked = tmp_path / "João's downloads"
    shutil.copytree(ROOT / "scripts", unpacked / "scripts")
    launcher = shutil.copy(ROOT / "Start on macOS.command", unpacked)
    python = unpacked / ".venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    for copy in "pyproject.toml", ".venv/installed-base":
        shutil.copy(ROOT / "pyproject.toml", unpacked / copy)

    environment = os.environ | {"HOME": str(tmp_path)}
    with subprocess.Popen([launcher], cwd="/", env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            page = httpx.get(process.stdout.readline().split()[-1], follow_redirects=True, trust_env=False, timeout=120)
        finally:
            process.kill()
    assert "<title>coverslip</title>" in page.text
    assert (tmp_path / "coverslip-cases").is_dir()


def test_the_windows_launcher_has_the_line_ends_that_its_jumps_need():
    content = (ROOT / "Start on Windows.bat").read_bytes()
    assert content.count(b"\n") == content.count(b"\r\n") > 0
