"""A result with all that its folder keeps, and its form in `result.json`."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from pydantic import TypeAdapter

from coverslip.assays.assay import Assay
from coverslip.assays.form import Verdict
from coverslip.assays.notes import field_notes, note_text
from coverslip.assays.summary import Rules, Summary
from coverslip.cases.field_json import from_entries, to_entries
from coverslip.cases.signatures import Review, Signature
from coverslip.core.fields import Fields
from coverslip.core.notes import Note
from coverslip.core.result import Result, Scan
from coverslip.images.slide import Slide
from coverslip.language.lab import Lab

FORMAT = 2
_OF_A_SCAN = ("fingerprint", "columns", "rows", "scale", "mpp")
_OF_A_SIGNATURE = ("number", "revision", "time", "name", "comment", "answers", "language")


@dataclass(frozen=True, eq=False, repr=False)
class CaseResult(Result):
    summary: Summary
    rules: Rules
    model_terms: str
    confirmed: tuple[str, ...] = ()  # the classes that a reviewer has looked for
    review: Review | None = None  # of a signed result
    lab: Lab = field(default_factory=Lab)
    slide: Slide | None = None  # where a slide's pictures are read from
    options: dict[str, Any] | None = None  # that it was analysed with, and that an added photograph will be

    @classmethod
    def of(cls, result: CaseResult) -> Self:
        """The same result, as one of this class."""
        return cls(**{attribute.name: getattr(result, attribute.name) for attribute in fields(CaseResult)})

    def under(self, lab: Lab) -> Self:
        """The same result, to be reported under a lab's letterhead and in its language."""
        return replace(self, lab=lab, summary=replace(self.summary, language=lab.speech))

    @property
    def assay(self) -> Assay:
        return self.rules.assay

    def to_json(self) -> dict[str, Any]:
        language = self.lab.speech
        names = {entry.id: entry.name for entry in self.fields}
        document = {
            "format": FORMAT,
            "case": self.case,
            "date": self.date,
            "assay": self.assay_name,
            "model": {"name": self.model_name, "sha256": self.model_sha256, "terms": self.model_terms},
            "info": self.info,
            "details": self.details.given,
            "notes": [note_text(note, language) for note in self.notes],
            "facts": [note.to_json() for note in self.notes],
            "synthetic": self.synthetic,
            "counts": self.counts,
            "summary": dict(self.summary),
            "fields": to_entries(self.fields, lambda entry: field_notes(entry, language, names)),
            "rules": self.rules.model_dump(mode="json"),
        }
        if self.scan:
            document["slide"] = {key: getattr(self.scan, key) for key in _OF_A_SCAN}
        if self.options:
            document["options"] = self.options
        if self.confirmed:
            document["confirmed"] = list(self.confirmed)
        if self.review:
            review = asdict(self.review)
            signature = review.pop("signature")
            document["review"] = {key: signature[key] for key in _OF_A_SIGNATURE} | review
        return document


def from_json(document: dict[str, Any], lab: Lab) -> CaseResult:
    """Without pictures and further columns, which have files of their own."""
    rules = Rules.model_validate(document["rules"])
    classes = tuple(document["counts"])
    of_objects = tuple(name for name in classes if name in rules.assay.class_names)
    found = Fields(from_entries(document["fields"], of_objects))
    notes = [Note.from_json(fact) for fact in document["facts"]]
    confirmed = tuple(document.get("confirmed", ()))
    review = review_in(document)
    verdict = verdict_of(review.signature) if review else None
    return CaseResult(
        case=document["case"],
        date=document["date"],
        assay_name=document["assay"],
        classes=classes,
        model_name=document["model"]["name"],
        model_sha256=document["model"]["sha256"],
        model_terms=document["model"]["terms"],
        fields=found,
        summary=rules.summary(found, confirmed, notes=notes, verdict=verdict, language=lab.speech),
        info=document["info"],
        notes=notes,
        synthetic=document["synthetic"],
        scan=Scan(**{key: document["slide"][key] for key in _OF_A_SCAN}) if "slide" in document else None,
        rules=rules,
        confirmed=confirmed,
        review=review,
        lab=lab,
        options=document.get("options"),
    )


def review_in(document: dict[str, Any]) -> Review | None:
    if not (stored := document.get("review")):
        return None
    signature = {key: stored[key] for key in _OF_A_SIGNATURE if key in stored}
    return TypeAdapter(Review).validate_python(stored | {"signature": signature})


def verdict_of(signature: Signature) -> Verdict:
    return Verdict(signature.answers, signature.comment)
