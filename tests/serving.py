"""A real `coverslip serve`, and made-up cases to serve, for the tests and the benchmarks."""

import subprocess
import sys
import time
from dataclasses import replace

import httpx
import numpy as np

import coverslip
from coverslip.assays.rules import Evidence
from coverslip.assays.signing import form_of
from coverslip.assays.summary import Rules
from coverslip.cases.reviewed import ReviewedCase
from coverslip.cases.signatures import Signature
from coverslip.core.field import Field, Reason
from coverslip.core.findings import Findings
from coverslip.core.result import Scan
from coverslip.images.preview import jpeg, preview
from coverslip.images.slide import fingerprint, open_slide
from coverslip.images.synthetic import nasal_field
from coverslip.language.lab import Lab
from coverslip.report.analysis import Analysis
from coverslip.workflows.signing import sign_case


def made_up_case(assay, *fields, unfit=None):
    """What a well-proven model might have found. A field is a list of cells' classes, or one class for all of it.

    A class that ends in "?" is a candidate. `unfit` gives the reason for each excluded field, by its number.
    """
    assay, pixels = coverslip.load_assay(assay), nasal_field(0)
    names, picture, size = assay.class_names, preview(pixels), pixels.shape[1::-1]
    rules = Rules(assay=assay, evidence=dict.fromkeys(names, Evidence(100, 0.9)))

    def field(number, content):
        reason, classified = (unfit or {}).get(number), isinstance(content, str)
        cells = [] if classified else sorted(content, key=lambda cell: cell.endswith("?"))
        rows, passing = np.arange(len(cells)), sum(not cell.endswith("?") for cell in cells)
        corners = np.column_stack([rows % 20, rows // 20 % 15]) * 48.0 + 20
        scores = np.eye(len(names))[[names.index(cell.rstrip("?")) for cell in cells]]
        scores *= np.where(rows < passing, np.random.default_rng(number).uniform(0.6, 0.9, len(rows)), 0.2)[:, None]
        found = Findings.predicted(names, np.hstack([corners, corners + 40]), scores)
        chances = {name: 0.9 if name == content else 0.1 / max(len(names) - 1, 1) for name in names}
        return Field(
            *(f"synthetic-{number}.jpg", *size, replace(found, counted=rows < passing)),
            id=number,
            reason=reason,
            preview=picture,
            **{"error": "It is cut short."} if reason is Reason.DAMAGED else {"unfit": reason},
            **{"label": content, "probabilities": chances} if classified else {},
        )

    made = [field(number, content) for number, content in enumerate(fields, 1)]
    return Analysis(
        *("made up", "2026-01-01", assay.name, rules.labels, "made up", "0" * 64, made, rules.summary(made)),
        info={},
        notes=[],
        synthetic=True,
        rules=rules,
        model_terms="",
    )


def made_up_slide(path, assay, rows, unfit=None):
    """`made_up_case`, of the slide at `path`. `rows` list its fields of 1024 × 768 pixels, with None for glass."""
    places = {(1024 * x, 768 * y): f for y, row in enumerate(rows) for x, f in enumerate(row) if f is not None}
    case, slide = made_up_case(assay, *places.values(), unfit=unfit), open_slide(path)
    whole = {"file": path.name, "width": slide.width, "height": slide.height, "preview": b""}
    fields = [
        replace(
            field,
            **whole,
            region=(x, y, x + 1024, y + 768),
            objects=field.objects.shifted(x, y),
        )
        for field, (x, y) in zip(case.fields, places, strict=True)
    ]
    overview = jpeg(slide.read((0, 0, slide.width, slide.height), (400, 400 * slide.height // slide.width)))
    scan = Scan(fingerprint(path), len(rows[0]), len(rows), 1, slide.mpp, overview)
    return replace(case, fields=fields, scan=scan, slide=slide)


class Server:
    def __init__(self, folder, **options):
        command = [sys.executable, "-m", "coverslip", "serve", str(folder), "--port", "0"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
        self.address = self.process.stdout.readline().split()[-1]
        self.base, token = self.address.split("/?token=")
        headers = {"authorization": f"Bearer {token}"}
        self.http = httpx.Client(base_url=self.base, headers=headers, trust_env=False, timeout=120)

    def edit(self, case, changes, seen=None):
        return self.send(case, "edit", changes=changes, **{} if seen is None else {"seen": seen})

    def sign(self, case, name="Dr A", **body):
        """With the first choice for each question that needs an answer."""
        questions = self.http.get(f"/api/cases/{case}/signing").json()["questions"]
        answers = {question["key"]: [question["choices"][0]["code"]] for question in questions if question["required"]}
        return self.send(case, "signatures", name=name, answers=answers, **body)

    def upload(self, files):
        """Sends these contents by their paths, and returns the upload's address."""
        url = "/api/uploads/" + self.http.post("/api/uploads").json()["key"]
        for path, content in files.items():
            self.http.put(url, params={"file": path}, content=content).raise_for_status()
        return url

    def finished(self, case):
        """Waits for the analysis of a case, and returns what went wrong, if anything did."""
        while "stage" in (progress := self.http.get(f"/api/cases/{case}/mending").json()["progress"] or {}):
            time.sleep(0.05)
        return progress.get("error")

    def send(self, case, action, **body):
        """As from a page that is up to date, unless `body` gives its "result" or "seen"."""
        if not {"result", "seen"} <= body.keys():
            state = self.state(case)
            body = {"result": state["result"], "seen": state["revision"]} | body
        return self.http.post(f"/api/cases/{case}/{action}", json=body)

    def state(self, case):
        return self.http.get(f"/api/cases/{case}?since=0").raise_for_status().json()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        self.http.close()


def sign(folder, conclusion="other", comment="Seen.", name="Dr A", info=None):
    """Signs a case as it stands, without a server."""
    case = ReviewedCase.open(folder)
    answers = answers_for(case.stored.result.assay, conclusion)
    return sign_case(case.stored, Signature(0, case.catch_up().revision, "", name, comment, answers), Lab(), info)


def answers_for(assay, conclusion):
    """The conclusion, and for each other question that needs an answer the first that suits it."""
    needed = [question for question in form_of(assay) if question.required]
    answers = {q.key: [next(choice.code for choice in q.choices if choice.suits(conclusion))] for q in needed}
    return answers | {"conclusion": [conclusion]}
