"""Signs a case, and keeps the index of its batch true."""

from collections.abc import Mapping, Sequence

from coverslip.cases.signatures import Signature
from coverslip.cases.signing import sign
from coverslip.cases.stored import StoredCase
from coverslip.cases.versions import Outcome
from coverslip.core.errors import CoverslipError
from coverslip.language.lab import Lab
from coverslip.report.batch_index import CASES
from coverslip.report.case.writing import write_case
from coverslip.workflows.batch_index import refresh_index


def sign_case(
    case: StoredCase,
    signature: Signature,
    lab: Lab,
    info: Mapping[str, str] | None = None,
    earlier: Sequence[Outcome] = (),
) -> str | None:
    """The arguments are those of `cases.signing.sign`. Returns a warning if the batch's index could not follow."""
    sign(case, signature, lab, write_case, info, earlier)
    try:
        refresh_index(case.folder.resolve().parent)
    except (CoverslipError, OSError):
        return (
            f"The report is signed, but the batch's {CASES} could not be written, and has the result from before. "
            "If it is open in a spreadsheet or was saved from one, close or move it, and start coverslip again."
        )
    return None
