"""Writes format-1.tar.xz: synthetic cases as the release with format 1 analysed, corrected and signed them.

    git worktree add ../format-1 8386c06
    PYTHONPATH=../format-1/src:../format-1/tests python tests/cases/make_format_1.py

`expected.json` in it holds what that release's own server said of each case.
"""

import hashlib
import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import tifffile
from drawn import save
from scans import mosaic
from serving import Server

import coverslip
from coverslip.images.synthetic import nasal_field

OUTLINE = [[10, 10], [25, 40], [40, 12]]


def analyse(root):
    nasal = replace(coverslip.load_model("nasal"), profiles=[])
    fields = [nasal_field(seed) for seed in range(3)]
    small = [cv2.resize(field, (400, 300), interpolation=cv2.INTER_AREA) for field in fields]
    for folder in root / "beside", root / "photographs":
        for number, pixels in enumerate([*small, 0 * small[0], small[0]], 1):
            save(pixels, folder / f"synthetic-{number}.jpg")
        (folder / "synthetic-6.jpg").touch()
    info = {"patient_sex": "F", "Patient ID": "S-1"}
    coverslip.analyze(root / "beside", nasal, info=info).save(root / "beside")
    coverslip.analyze(root / "photographs", "oscc", keep_unfit=True).save(root / "classified")
    coverslip.analyze(root / "photographs", "pap").save(root / "unreviewed")
    shutil.rmtree(root / "photographs")
    (root / "slide").mkdir()
    slide = root / "slide" / "synthetic.tiff"
    with tifffile.TiffWriter(slide) as file:
        pixels = mosaic(fields[:2], 2)
        for level, step in enumerate([1, 4]):
            options = {"compression": "jpeg", "compressionargs": {"level": 60}, "subfiletype": level}
            file.write(pixels[::step, ::step], tile=(256, 256), metadata=None, **options)
    coverslip.analyze(slide, nasal, scale=1).save(root / "slide")
    (root / "slide" / ".slide").write_text(json.dumps("/elsewhere/synthetic.tiff"))


def review(server):
    edits = {
        "beside": [
            {"object/1/0": {"label": None}, "object/2/200": {"label": "mast cell", "polygon": OUTLINE}},
            {"class/mast cell": {"confirmed": True}, "field/2": {"reviewed": True}, "field/3": {"included": False}},
            {"object/1/1": {"label": "artifact", "box": [5, 5, 50, 50]}},
        ],
        "classified": [{"field/1": {"label": "oscc", "reviewed": True}}, {"field/2": {"label": "normal"}}],
        "slide": [
            {"object/2/0": {"label": "bacteria", "box": [1100, 90, 1150, 140]}, "field/2": {"reviewed": True}},
            {"object/1/0": {"label": None}},
        ],
    }
    for name, (*signed, last) in edits.items():
        for changes in signed:
            server.edit(name, changes).raise_for_status()
        server.send(name, "signatures", name="Synthetic signer", comment="A stored example.").raise_for_status()
        server.edit(name, last).raise_for_status()


def expected(server, name):
    case = server.http.get(f"/api/cases/{name}").json()
    addresses = ["slide/overview"]
    for number in range(1, len(case["fields"]) + 1):
        addresses += [f"fields/{number}/preview", f"fields/{number}/evidence"]
    answers = {address: server.http.get(f"/api/cases/{name}/{address}") for address in addresses}
    pictures = {key: hashlib.sha256(answer.content).hexdigest() for key, answer in answers.items() if answer.is_success}
    return {key: case[key] for key in ("counts", "changes", "status", "revision", "fields")} | {"pictures": pictures}


def main():
    archive = Path(__file__).absolute().with_name("format-1")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        analyse(root)
        with Server(root) as server:
            review(server)
            facts = {case.name: expected(server, case.name) for case in sorted(root.iterdir())}
        (root / "expected.json").write_text(json.dumps(facts))
        shutil.make_archive(str(archive), "xztar", root)


if __name__ == "__main__":
    main()
