import re
from pathlib import Path

import pytest
from drawn import save

from coverslip.images.photo import read_photo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@pytest.mark.parametrize("name", ["first-case.md", "microscope.md", "review.md", "training.md"])
def test_every_button_that_a_page_names_is_in_the_browser(name):
    scripts = (ROOT / "src" / "coverslip" / "review" / "static").rglob("*.js")
    shown = " ".join(script.read_text(encoding="utf-8") for script in scripts)
    text = " ".join((ROOT / "docs" / name).read_text(encoding="utf-8").split())
    named = re.findall(r"(?:[Pp]ress|[Oo]pen|[Uu]nder|tick|\|) \*\*(.+?)\*\*", text)
    assert named
    assert [label for label in named if not re.search(rf"\b{re.escape(label)}", shown)] == []


def test_the_python_examples_run(data, tmp_path, monkeypatch):
    for number, path in enumerate(sorted((data / "nasal" / "valid").glob("*.jpg"))[:3], 1):
        save(read_photo(path).pixels, tmp_path / "cases" / "0417" / f"0{number}.jpg")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "commands.md").read_text(encoding="utf-8"), re.DOTALL
    )
    names = {}
    for example in examples:
        exec(example, names)
    assert len(names["table"]) == len(names["findings"]) == len(names["findings"].embeddings) > 0
    assert names["reviewed"].info == {"patient_id": "0417"}
    assert names["result"].model_name == "our-nasal"
