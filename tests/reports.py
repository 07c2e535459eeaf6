"""Made-up cases as drafts and as signed, and the words of their reports."""

from dataclasses import replace

from pypdf import PdfReader
from serving import answers_for

from coverslip.assays.form import Verdict
from coverslip.cases.signatures import Agreement, Change, Review, Signature
from coverslip.report.case.document import documents_of
from coverslip.report.case.pdf import ON_PAPER
from coverslip.report.case.pictures import pictures_in
from coverslip.report.case.tasks import report_of
from coverslip.report.case.writing import write_reports

PATIENT = {
    "patient_name": "Zoë Müller",
    "patient_id": "P-77",
    "birth_date": "1974-03-21",
    "accession": "C27-118",
    "collected": "2025-12-30",
}


def revised(result, conclusion=None, comment="", reviewed=(), confirmed=(), answers=None, weak=None, **changes):
    """`result` with other attributes, and signed if a `conclusion` is given. `reviewed` are the numbers of fields."""
    of_review = {key: changes.pop(key) for key in ("amendment", "earlier") if key in changes}
    result = replace(result, **changes)
    fields = [replace(field, reviewed=field.id in reviewed) for field in result.fields]
    rules = result.rules.model_copy(update={"evidence": result.rules.evidence | (weak or {})})
    review = verdict = None
    if conclusion:
        verdict = Verdict(answers_for(result.assay, conclusion) | (answers or {}), comment)
        number = 2 if "amendment" in of_review else 1
        signature = Signature(number, 1, "2026-01-02T10:31:00+01:00", "Dr A", comment, dict(verdict.answers))
        name = result.assay.class_names[0]
        corrections = [Change("rejected", name, None, False, 1)]
        agreement = {name: Agreement(4, 3, 3)}
        review = Review(signature, corrections, agreement, list(confirmed), len(reviewed), len(reviewed), **of_review)
    summary = rules.summary(fields, confirmed, notes=result.notes, verdict=verdict, language=result.lab.speech)
    return replace(result, fields=fields, rules=rules, review=review, summary=summary)


def document_of(result):
    return documents_of(report_of(result), ON_PAPER)[0]


def words_in(part):
    """All the text that is printed of a document, or of a part of one."""
    if isinstance(part, list | tuple):
        return " ".join(filter(None, map(words_in, part)))
    if hasattr(part, "__dataclass_fields__"):
        unprinted = ("kind", "anchor", "align", "color", "target")
        return words_in([value for key, value in vars(part).items() if key not in unprinted])
    return part if isinstance(part, str) else ""


def first_page(result):
    """Its words, and its pictures."""
    document = document_of(result)
    return words_in([document.heading, document.first_page]), pictures_in(document.first_page)


def printed(result, folder):
    """The text of each page of its PDF."""
    folder.mkdir(exist_ok=True)
    write_reports(result, folder)
    return [" ".join(page.extract_text().split()) for page in PdfReader(folder / "report.pdf").pages]
