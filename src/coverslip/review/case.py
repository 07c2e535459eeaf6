"""One case under review: the model's result, the corrections to it, and what follows from both."""

import shutil
import threading
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from coverslip.assays.assay import UNCERTAIN
from coverslip.assays.rules import Evidence
from coverslip.assays.storage import assay_for
from coverslip.assays.summary import Rules
from coverslip.core.corrections import Corrections
from coverslip.core.errors import CoverslipError
from coverslip.core.findings import Findings
from coverslip.core.result import Field
from coverslip.datasets.results import RESULT, StoredCase
from coverslip.datasets.reviews import copy_of_field
from coverslip.files.review_log import Standing
from coverslip.inference.proof import rules_for
from coverslip.inference.storage import read_card
from coverslip.report.analysis import Analysis
from coverslip.report.wording import worded
from coverslip.review.agreement import account_of_review
from coverslip.review.edits import checked_changes

SIGNED = "signed"


class CaseUnderReview:
    def __init__(self, folder: Path, models: Mapping[str, Path]) -> None:
        self.stored = StoredCase.read(folder)
        self.rules, self._terms = _rules_and_terms(self.stored, models)
        self._lock, self._revision = threading.RLock(), 0
        self._corrections, self._fields = Corrections(), list(self.stored.fields)

    def everything(self) -> dict[str, Any]:
        """What a page needs to show the case. The model's objects come as columns, which are quicker to send."""
        assay = self.rules.assay
        return self.state(0) | {
            "task": assay.task,
            "classes": [{"name": name, "color": assay.colors[name]} for name in self.stored.classes],
            "flagged": list(assay.flagged_groups.values()),
            "negative": assay.decision and assay.decision.negative,
            "fields": [self._described(field) for field in self.stored.fields],
        }

    def state(self, since: int) -> dict[str, Any]:
        """The corrections made after revision `since`, and the report as it now stands."""
        with self._lock:
            standing = self.stored.log.standing(since)
            self._catch_up()
            analysis = self._analysis()
        text = worded(analysis)
        reasons = {name: entry["reason"] for name, entry in analysis.summary["classes"].items() if entry["reason"]}
        return asdict(replace(standing, changes={})) | {
            "changes": standing.changes,
            "status": _status(standing),
            "text": {key: value for key, value in text.items() if key not in ("fields", "unjudged", "left_out")},
            "not_assessed": reasons,
            "counts": analysis.counts,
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
            "caution": next(iter(text["cautions"]), ""),
            "urgency": _urgency(analysis),
            "reviewed_fields": reviewed,
        }

    def edit(self, changes: Mapping[str, Any], seen: int) -> None:
        changes = checked_changes(changes, self.stored.fields, self.rules)
        for key, value in changes.items():
            if key.startswith("field/") and value and value.get("reviewed"):
                self._keep_picture(int(key.removeprefix("field/")))
        if changes:
            self.stored.log.edit(changes, seen)

    def sign(self, name: str, comment: str, seen: int) -> None:
        pictures = self.stored.pictures
        with self._lock:
            self._catch_up()
            with self.stored.log.signing(name, comment, seen) as signature:
                fields = [
                    replace(
                        field,
                        preview=pictures.get(("preview", number), b""),
                        maps={
                            kind: pictures[kind, number]
                            for kind in ("evidence", "region")
                            if (kind, number) in pictures
                        },
                    )
                    for number, field in enumerate(self._fields, 1)
                ]
                review = asdict(signature) | account_of_review(self.stored.fields, self._corrections, self.rules.labels)
                out = self.stored.folder / SIGNED / str(signature.number)
                shutil.rmtree(out, ignore_errors=True)  # what is there was never acknowledged: its number is unused
                replace(self._analysis(), fields=fields, review=review).save(out)

    def _catch_up(self) -> Standing:
        """The log is the truth, since another server may have written to it."""
        standing = self.stored.log.standing(self._revision)
        for number in {self._corrections.put(key, value) for key, value in standing.changes.items()}:
            if number:
                self._fields[number - 1] = self._corrections.applied(number, self.stored.fields[number - 1])
        self._revision = standing.revision
        return standing

    def _analysis(self) -> Analysis:
        document, fields = self.stored.document, list(self._fields)
        return Analysis(
            **{key: document[key] for key in ("case", "date", "info", "notes", "synthetic")},
            assay_name=document["assay"],
            classes=tuple(document["counts"]),
            model_name=document["model"]["name"],
            model_sha256=document["model"]["sha256"],
            fields=fields,
            summary=self.rules.summary(fields, self._corrections.confirmed),
            rules=self.rules,
            model_terms=self._terms,
        )

    def _described(self, field: Field) -> dict[str, Any]:
        found, flagged = Findings.joined([field.findings, field.candidates]), self.rules.assay.flagged
        shown = ("name", "width", "height", "status", "notes", "label", "probabilities")
        return {key: getattr(field, key) for key in shown} | {
            "passing": int(field.passing.sum()),
            "labels": found.labels.tolist(),
            "scores": found.scores.tolist(),
            "suspicion": found.chance_of(flagged).round(4).tolist() if flagged else None,
            "boxes": found.boxes.tolist(),
            "polygons": found.outlines and [outline and outline[0][0].tolist() for outline in found.outlines],
        }

    def _keep_picture(self, number: int) -> None:
        copy = copy_of_field(self.stored.folder, number)
        if not self.stored.photograph(number) and not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            copy.with_suffix(".partial").write_bytes(self.stored.pictures["preview", number])
            copy.with_suffix(".partial").replace(copy)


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
    found = [sum(counts[name] for name in names) for names in reversed(worst_last)]
    unjudged = sum(field.status in ("excluded", "unreadable") for field in analysis.fields) + counts.get(UNCERTAIN, 0)
    patterns = sum(pattern["status"] == "present" for pattern in summary.get("patterns", {}).values())
    levels = [
        (4, sum(found[:1])),
        (3, sum(found[1:])),
        (2, unjudged * bool(worst_last or summary["mostly_unfit"])),
        (1, patterns),
    ]
    return list(next((level for level in levels if level[1]), (0, 0)))
