"""Signs a case: the signature in its log and the signed version in its folder, both or neither."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from coverslip.assays.form import Verdict
from coverslip.assays.signing import checked
from coverslip.cases.agreement import account_of_review
from coverslip.cases.corrections import DETAILS
from coverslip.cases.edits import checked_changes
from coverslip.cases.incoming import waiting
from coverslip.cases.layout import signed_folder, signed_numbers
from coverslip.cases.result import CaseResult, verdict_of
from coverslip.cases.reviewed import ReviewedCase
from coverslip.cases.signatures import Signature
from coverslip.cases.stored import StoredCase
from coverslip.cases.versions import Outcome, amendment, last_version
from coverslip.core.details import Details
from coverslip.core.errors import CoverslipError
from coverslip.language.lab import Lab


def sign(
    stored: StoredCase,
    wanted: Signature,
    lab: Lab,
    write: Callable[[CaseResult, Path], object],
    info: Mapping[str, str] | None = None,
    earlier: Sequence[Outcome] = (),
) -> None:
    """`wanted` has the revision that the signer saw; its number and time are given here. `write` writes a report.

    `info` corrects the case's details. `earlier` are the signed cases that she confirmed as the same patient's.
    """
    check_signature(stored, verdict_of(wanted))
    slide = stored.slide() if stored.result.scan else None
    stored.migrate()
    case = ReviewedCase(stored)  # what is signed comes from the disk alone
    case.catch_up()
    changes = _corrected_details(case, info)
    # A signed report that the log does not know, since that was lost or restored, keeps its folder and number.
    wanted = replace(wanted, number=max(signed_numbers(stored.folder), default=0) + 1)
    written = None
    try:
        with stored.log.signing(wanted, changes) as signature:
            if signature is None:
                return
            signatures = case.catch_up().signatures
            case.apply(changes)
            final = _signed_result(case, signature, lab, signatures[-1] if signatures else None, earlier)
            write(replace(stored.with_pictures(final), slide=slide), signed_folder(stored.folder, signature.number))
            written = signed_folder(stored.folder, signature.number)
    except CoverslipError:
        if written:  # the signature could not be stored, so its report must not stand
            shutil.rmtree(written)
        raise


def check_signature(stored: StoredCase, verdict: Verdict) -> None:
    if waiting(stored.folder):
        raise CoverslipError("Photographs wait to be added to this case. Add them or set them aside before you sign.")
    checked(stored.result.assay, verdict)


def _corrected_details(case: ReviewedCase, info: Mapping[str, str] | None) -> dict[str, object]:
    if info is None:
        return {}
    now = case.concluded(None)
    changes = checked_changes({DETAILS: {"case": now.case, **info}}, case.stored)
    return {} if Details.of(changes[DETAILS]) == Details.of({"case": now.case, **now.info}) else changes


def _signed_result(
    case: ReviewedCase, signature: Signature, lab: Lab, previous: Signature | None, earlier: Sequence[Outcome]
) -> CaseResult:
    final = case.concluded(verdict_of(signature), lab)
    review = account_of_review(signature, case.stored.fields, case.corrections, final)
    today = Outcome.of(replace(final, review=review))
    for visit in earlier:
        if not visit.is_earlier_visit_of(today):
            raise CoverslipError(f"The case {visit.case} is no earlier visit of this patient. Check the details.")
    review = replace(review, earlier=[visit.as_visit() for visit in sorted(earlier, key=lambda visit: visit.day)])
    final = replace(final, review=review)
    old = last_version(case.stored.folder)
    if old and old.result.review and (not previous or old.result.review.signature.number >= previous.number):
        review = replace(review, amendment=amendment(old.result.review.signature, signature, old, final))
    elif previous:
        review = replace(review, amendment=amendment(previous, signature, None, final))
    return replace(final, review=review)
