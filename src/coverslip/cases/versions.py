"""A case's signed versions, as they were signed."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.form import Verdict
from coverslip.assays.ranking import priority
from coverslip.assays.rules import NOT_ASSESSED
from coverslip.assays.signing import answers_of, headline_of
from coverslip.cases.layout import is_case, signed_folder, signed_numbers
from coverslip.cases.result import CaseResult, verdict_of
from coverslip.cases.signatures import Amendment, Difference, Review, Signature, Visit
from coverslip.cases.stored import StoredCase
from coverslip.core.details import Details, comparable
from coverslip.language import Language
from coverslip.language.lab import Lab


@dataclass(frozen=True)
class Outcome:
    """What a table says of a result. It holds no field, so that many can be kept in memory."""

    case: str
    date: str
    assay: str
    model: str
    details: Details
    conclusion: str
    conclusion_code: str
    emphasis: str
    cautions: list[str]
    overruled: bool  # whether the signer concluded against the counts
    priority: float
    urgent: bool
    weightiest: str  # the statement that its priority comes from
    counts: dict[str, int | None]  # None for a class that was not assessed
    groups: dict[str, int | None]  # the same for each flagged group of a screening
    percents: dict[str, float | None]
    grades: dict[str, str | None]
    counts_at_least: list[str]  # those of which the model may have missed others than the reviewer's
    grades_at_least: list[str]
    regions: dict[str, Any]  # as the summary has them
    fields_counted: int
    fields_left_out: int
    fields_unreadable: int
    review: Review | None
    lab: Lab

    @classmethod
    def of(cls, result: CaseResult, recorded: dict | None = None) -> Outcome:
        """`recorded` is the summary that was written with the result, and holds wherever it says anything."""
        summary = dict(result.summary) | (recorded or {})
        counted = len(result.counted_fields)
        suspicion = result.summary.figures.suspicion
        classes = summary["classes"]
        groups = summary["screening"]["groups"] if "screening" in summary else {}
        groups = {name: row for name, row in groups.items() if row["flagged"]}
        return cls(
            case=result.case,
            date=result.date,
            assay=result.assay_name,
            model=result.model_name,
            details=result.details,
            conclusion=summary["conclusion"]["text"],
            conclusion_code=summary["conclusion"]["code"],
            emphasis=result.summary.conclusion.emphasis,
            cautions=list(result.summary.cautions),
            overruled=bool(result.summary.disagreements),
            priority=result.summary.priority,
            urgent=result.summary.urgent,
            weightiest=max(result.summary.statements, key=lambda one: priority([one], suspicion)).text,
            counts=_counts(classes, counted),
            groups=_counts(groups, counted),
            percents={name: row["percent"] for name, row in classes.items()},
            grades={name: row["grade"] for name, row in summary.get("grades", {}).items()},
            counts_at_least=lower_bounds(classes | groups),
            grades_at_least=lower_bounds(summary.get("grades", {})),
            regions=summary.get("regions", {}),
            fields_counted=counted,
            fields_left_out=len(result.fields) - counted,
            fields_unreadable=len(result.unreadable),
            review=result.review,
            lab=result.lab,
        )

    @property
    def day(self) -> str:
        """Of collection where that is known, or else of analysis."""
        return str(self.details.collected) if isinstance(self.details.collected, datetime.date) else self.date

    @property
    def chosen(self) -> str:
        """The signer's conclusion. Empty for a draft, and for a report of format 1, which offered none."""
        return self.conclusion if self.review and self.review.signature.answers else ""

    def is_earlier_visit_of(self, today: Outcome) -> bool:
        """A mistyped ID must not bring a stranger's results, so no name or birth date may differ."""
        patient = comparable(self.details.patient_id)
        if not patient or patient != comparable(today.details.patient_id) or self.assay != today.assay:
            return False
        conflicts = set(self.details.conflicts(today.details))
        same_specimen = self.details.accession and today.details.accession and "accession" not in conflicts
        return conflicts <= {"accession"} and not same_specimen and self.day <= today.day

    def as_visit(self) -> Visit:
        assert self.review
        signature = self.review.signature
        return Visit(
            case=self.case,
            accession=self.details.accession,
            date=self.day,
            signer=signature.name,
            conclusion=self.chosen,
            answers=signature.answers,
            counts={} if self.overruled else self.counts,
            percents={} if self.overruled else self.percents,
            grades={} if self.overruled else self.grades,
            counts_at_least=[] if self.overruled else self.counts_at_least,
            grades_at_least=[] if self.overruled else self.grades_at_least,
        )


def _counts(rows: Mapping[str, Mapping[str, Any]], fields: int) -> dict[str, int | None]:
    return {name: row["count"] if fields and row["status"] != NOT_ASSESSED else None for name, row in rows.items()}


def lower_bounds(rows: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The names of those of a summary's classes, or of its grades, whose figure is "at least" so much."""
    return [name for name, row in rows.items() if row.get("at_least")]


def last_signed(folder: Path) -> Outcome | None:
    version = last_version(folder)
    return Outcome.of(version.result, version.recorded_summary) if version else None


def last_version(folder: Path) -> StoredCase | None:
    """It goes by the folders, since a signed report stands even if the log of its review is lost."""
    for number in reversed(signed_numbers(folder)):
        if is_case(signed_folder(folder, number)):
            return StoredCase.open(signed_folder(folder, number))
    return None


def amendment(before: Signature, after: Signature, old: StoredCase | None, new: CaseResult) -> Amendment:
    """What version `after` changes. `old` is None if the folder of the version before it is gone."""
    differences = [
        *_of_verdicts(old.result.assay if old else new.assay, verdict_of(before), new, verdict_of(after)),
        *(_of_analyses(old.result, new) if old else ()),
        *(_differences(old, Outcome.of(new)) if old else ()),
        Difference("signer", "", before.name, after.name),
        Difference("language", "", before.language, after.language),
    ]
    changed = [difference for difference in differences if difference.before != difference.after]
    changed.sort(key=lambda difference: difference.kind not in ("conclusion", "detail"))  # page 1 has room for few
    return Amendment(before.number, before.time, changed)


def _of_verdicts(old_assay: Assay, old: Verdict, result: CaseResult, new: Verdict) -> Iterator[Difference]:
    """Both are worded in one language, so that a translation is no change."""
    language = result.lab.speech
    yield Difference("conclusion", "", headline_of(old_assay, old, language), headline_of(result.assay, new, language))
    before = answers_of(old_assay, old, language)
    after = answers_of(result.assay, new, language)
    for label in before | after:
        yield Difference("answer", label, before.get(label, ""), after.get(label, ""))
    yield Difference("comment", "", old.text, new.text)


def _of_analyses(old: CaseResult, new: CaseResult) -> Iterator[Difference]:
    """What mending the case has changed."""
    if old.model_sha256 != new.model_sha256:
        yield Difference("model", "", _model_of(old), _model_of(new))
    if old.options and new.options:
        yield Difference("scale", "", _scale_of(old.options, new.lab.speech), _scale_of(new.options, new.lab.speech))
    before, after = (dict.fromkeys(field.file for field in result.fields) for result in (old, new))
    yield Difference("photographs", "", "", ", ".join(file for file in after if file not in before))
    yield Difference("photographs", "", ", ".join(file for file in before if file not in after), "")


def _model_of(result: CaseResult) -> str:
    return f"{result.model_name} ({result.model_sha256[:8]})" if result.model_sha256 else ""


def _scale_of(options: Mapping[str, Any], language: Language) -> str:
    if options["mpp"]:
        return f"{language.rounded(options['mpp'])} µm"
    return language.rounded(options["scale"]) if options["scale"] else ""


def _differences(version: StoredCase, new: Outcome) -> Iterator[Difference]:
    old = Outcome.of(version.result, version.recorded_summary)
    recounted = Outcome.of(version.result).counts  # another release may have worded the same cells otherwise
    yield Difference("detail", "case", old.case, new.case)
    for key in old.details.info | new.details.info:
        yield Difference("detail", key, old.details.info.get(key, ""), new.details.info.get(key, ""))
    yield Difference("fields_counted", "", str(old.fields_counted), str(new.fields_counted))
    for name, count in new.counts.items():
        if count != recounted.get(name):
            yield Difference("count", name, _as_text(old.counts.get(name)), _as_text(count))
    for name, area in new.regions.items():
        yield Difference("area", name, _area_text(old.regions.get(name), new.lab), _area_text(area, new.lab))
    yield Difference("earlier", "", _visits_in(old), _visits_in(new))


def _visits_in(outcome: Outcome) -> str:
    return ", ".join(visit.accession or visit.case for visit in outcome.review.earlier) if outcome.review else ""


def _area_text(area: dict[str, Any] | None, lab: Lab) -> str:
    if not area or area["tissue_percent"] is None:
        return ""
    share = lab.speech.percent(area["tissue_percent"])
    return share if area["area_mm2"] is None else f"{lab.speech.rounded(area['area_mm2'])} mm², {share}"


def _as_text(count: int | None) -> str:
    return "" if count is None else str(count)
