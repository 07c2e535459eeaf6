"""One case under review: the model's result, the corrections to it, and what follows from both."""

import re
import shutil
import threading
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from coverslip.assays.assay import UNCERTAIN
from coverslip.assays.rules import Evidence
from coverslip.assays.storage import assay_for
from coverslip.assays.summary import Rules
from coverslip.core.corrections import Corrections
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field
from coverslip.core.notes import Note, NoteCode
from coverslip.datasets.results import PAGE, RESULT, StoredCase
from coverslip.datasets.reviews import keep_picture
from coverslip.files.reading import printable
from coverslip.files.review_log import ReplacedError, Standing
from coverslip.inference.proof import rules_for
from coverslip.inference.storage import read_card
from coverslip.report.analysis import Analysis
from coverslip.report.slide_pictures import heat_of
from coverslip.report.uncounted import uncounted_positives, unjudged_fields
from coverslip.report.wording import worded
from coverslip.review.agreement import account_of_review
from coverslip.review.deep_zoom import TILE, levels
from coverslip.review.edits import Edit, Signing, View, checked_changes

SIGNED = "signed"


class CaseUnderReview:
    def __init__(self, folder: Path, models: Mapping[str, Path]) -> None:
        self.stored = StoredCase.read(folder)
        self.rules, self._terms = _rules_and_terms(self.stored, models)
        self._lock = threading.RLock()
        self._forget()

    def everything(self) -> dict[str, Any]:
        """What a page needs to show the case. The model's objects come as columns, which are quicker to send."""
        assay = self.rules.assay
        return self.state(0) | {
            "task": assay.task,
            "classes": [{"name": name, "color": assay.colors[name]} for name in self.stored.classes],
            "flagged": list(assay.flagged_groups.values()),
            "negative": assay.decision and assay.decision.negative,
            "fields": [self._described(field) for field in self.stored.fields],
            "slide": self._described_slide() if self.stored.scan else None,
        }

    def heat(self) -> dict[str, Any]:
        """The report's heat map, as the review now stands. Too much to send with each edit."""
        with self._lock:
            self._catch_up()
            fields = list(self._fields)
        heats, legend = heat_of(fields, self.rules.assay)
        return {"heats": heats.round(3).tolist(), "legend": legend}

    def state(self, since: int) -> dict[str, Any]:
        """The corrections made after revision `since`, and the report as it now stands."""
        with self._lock:
            standing = self.stored.log.standing(since)
            self._catch_up()
            analysis = self._analysis()
        text = worded(analysis)
        reasons = {name: entry["reason"] for name, entry in analysis.summary["classes"].items() if entry["reason"]}
        return asdict(replace(standing, changes={})) | {
            "result": self.stored.log.result_sha256,
            "changes": standing.changes,
            "status": _status(standing),
            "text": {key: value for key, value in text.items() if key not in ("fields", "unjudged", "left_out")},
            "not_assessed": reasons,
            "counts": analysis.counts,
            "missing": self._missing(),
        }

    def overview(self) -> dict[str, Any]:
        with self._lock:
            standing, analysis = self._catch_up(), self._analysis()
        text, reviewed = worded(analysis), sum(bool(c.get("reviewed")) for c in list(self._corrections.fields.values()))
        return {
            "status": _status(standing),
            "assay": analysis.assay_name,
            "date": analysis.date,
            "name": analysis.case,
            "identity": " · ".join(analysis.identifiers.values()),
            "headline": text["headline"],
            "caution": " ".join(text["cautions"]),
            "urgency": _urgency(analysis),
            "reviewed_fields": reviewed,
        }

    def edit(self, edit: Edit) -> None:
        self._require_same_result(edit)
        changes = checked_changes(edit.changes, self.stored.fields, self.rules)
        for key, value in changes.items():
            if key.startswith("field/") and value and value.get("reviewed"):
                keep_picture(self.stored, int(key.removeprefix("field/")))
        if changes:
            self.stored.log.edit(changes, edit.seen)

    def step(self, kind: Literal["undo", "redo"], view: View) -> None:
        self._require_same_result(view)
        self.stored.log.step(kind, view.seen)

    def sign(self, signing: Signing) -> None:
        """A signed report that the log does not know, since that was lost or restored, keeps its folder and number."""
        self._require_same_result(signing)
        signed, written = self.stored.folder / SIGNED, None
        taken = [int(path.name) for path in signed.glob("*") if re.fullmatch("[0-9]{1,9}", path.name)]
        slide = self.stored.slide() if self.stored.scan else None
        with self._lock:
            self._forget()  # what is signed comes from the disk alone
            self._catch_up()
            try:
                with self.stored.log.signing(
                    signing.name, signing.comment, signing.seen, max(taken, default=0)
                ) as signature:
                    account = account_of_review(self.stored.fields, self._corrections, self.rules.labels)
                    final = replace(self._pictured(), slide=slide, review=asdict(signature) | account)
                    written = final.save(signed / str(signature.number)).parent
            except CoverslipError:
                if written:  # the signature could not be stored, so its report must not stand
                    shutil.rmtree(written)
                raise

    def _pictured(self) -> Analysis:
        """A slide's previews are read anew, since the review decides which fields its report shows."""
        pictures, scan = self.stored.pictures, self.stored.scan
        if scan and ("overview", 0) not in pictures:
            raise CoverslipError(f"{self.stored.folder / PAGE} is damaged. Restore it from a copy.")
        fields = [
            replace(
                field,
                preview=b"" if scan else pictures.get(("preview", number), b""),
                maps={kind: pictures[kind, number] for kind in ("evidence", "region") if (kind, number) in pictures},
            )
            for number, field in enumerate(self._fields, 1)
        ]
        return replace(self._analysis(), fields=fields, scan=scan and replace(scan, overview=pictures["overview", 0]))

    def _missing(self) -> str | None:
        """Why the case's slide cannot be shown."""
        try:
            if self.stored.scan:
                self.stored.slide()
        except CoverslipError as error:
            return printable(str(error))
        return None

    def _require_same_result(self, view: View) -> None:
        if view.result != self.stored.log.result_sha256:
            raise ReplacedError("The case was analysed again since this page was opened. Reload the page.")

    def _forget(self) -> None:
        self._revision, self._corrections, self._fields = 0, Corrections(), list(self.stored.fields)

    def _catch_up(self) -> Standing:
        """The log is the truth, since another server may have written to it."""
        standing = self.stored.log.standing(self._revision)
        if standing.revision < self._revision:  # it was lost, or restored from a copy
            self._forget()
            standing = self.stored.log.standing()
        for number in {self._corrections.put(key, value) for key, value in standing.changes.items()}:
            if number:
                self._fields[number - 1] = self._corrections.applied(number, self.stored.fields[number - 1])
        self._revision = standing.revision
        return standing

    def _analysis(self) -> Analysis:
        document, fields = self.stored.document, list(self._fields)
        return Analysis(
            **{key: document[key] for key in ("case", "date", "info", "synthetic")},
            notes=[Note(NoteCode.TEXT, {"text": text}) for text in document["notes"]],
            assay_name=document["assay"],
            classes=tuple(document["counts"]),
            model_name=document["model"]["name"],
            model_sha256=document["model"]["sha256"],
            fields=fields,
            summary=self.rules.summary(fields, self._corrections.confirmed),
            rules=self.rules,
            model_terms=self._terms,
            scan=self.stored.scan,
        )

    def _described(self, field: Field) -> dict[str, Any]:
        found, flagged = field.objects, self.rules.assay.flagged
        shown = ("name", "width", "height", "box", "status", "notes", "label", "probabilities")
        return {key: getattr(field, key) for key in shown} | {
            "shows_nothing": field.shows_nothing,
            "id": field.id,
            "reason": field.reason,
            "ids": found.ids.tolist(),
            "counted": found.counted.tolist(),
            "passing": int(found.counted.sum()),
            "labels": found.labels.tolist(),
            "scores": found.scores.tolist(),
            "suspicion": found.chance_of(flagged).round(4).tolist() if flagged else None,
            "boxes": found.boxes.tolist(),
            "polygons": found.outlines and [outline and outline[0][0].tolist() for outline in found.outlines],
        }

    def _described_slide(self) -> dict[str, Any]:
        first = self.stored.fields[0]
        return {
            "width": first.width,
            "height": first.height,
            "tile": TILE,
            "levels": levels(first.width, first.height),
            "mapped": [number for kind, number in self.stored.pictures if kind == "evidence"],
        }


def _rules_and_terms(stored: StoredCase, models: Mapping[str, Path]) -> tuple[Rules, str]:
    document = stored.document
    if "rules" in document:
        try:
            return Rules.model_validate(document["rules"]), document["model"]["terms"]
        except ValidationError as error:
            raise CoverslipError(f"{stored.folder / RESULT} is damaged. Restore it from a copy.") from error
    # A result of version 0.1 only names its rules. Its model's are used, if they give the same summary.
    for card in map(read_card, models.values()):
        if card.sha256 == document["model"]["sha256"]:
            rules = rules_for(card.assay, card)
            if document["summary"].items() <= rules.summary(stored.fields).items():
                return rules, card.data.terms
    evidence = {name: Evidence(10**6, 1, entry["reason"]) for name, entry in document["summary"]["classes"].items()}
    if document["summary"].get("grades") or document["summary"]["patterns"]:
        document["notes"].append(
            "The rules of this result's grades and patterns are not at hand. Analyse it again for those."
        )
    return Rules(assay=assay_for(document["assay"], stored.classes), evidence=evidence), ""


def _status(standing: Standing) -> str:
    if standing.signatures:
        return "signed" if standing.signatures[-1].revision == standing.revision else "edited after signing"
    return "in review" if standing.revision else "new"


def _urgency(analysis: Analysis) -> list[int]:
    """Higher is more urgent: first by the worst kind of finding, then by how many there are of it."""
    assay, counts, summary = analysis.assay, analysis.counts, analysis.summary
    negative = assay.decision and assay.decision.negative
    worst_last = list(assay.flagged_groups.values()) or [
        [name] for name in assay.class_names if negative and name != negative
    ]
    uncounted = uncounted_positives(analysis, assay)
    found = [sum(counts[name] + uncounted.count(name) for name in names) for names in reversed(worst_last)]
    unjudged = counts.get(UNCERTAIN, 0) + unjudged_fields(analysis)
    patterns = sum(pattern["status"] == "present" for pattern in summary.get("patterns", {}).values())
    levels = [
        (4, sum(found[:1])),
        (3, sum(found[1:])),
        (2, unjudged * bool(worst_last or summary["mostly_unfit"])),
        (1, patterns),
    ]
    return list(next((level for level in levels if level[1]), (0, 0)))
