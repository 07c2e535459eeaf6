"""Keeps the patient's details on a case's draft as the reviewer last corrected them."""

import json
from dataclasses import replace

from coverslip.cases.layout import DRAFT
from coverslip.cases.reviewed import ReviewedCase
from coverslip.core.errors import CoverslipError
from coverslip.files.output import output_folder
from coverslip.files.reading import read_json
from coverslip.report.case.writing import write_reports


def redraft(case: ReviewedCase) -> None:
    """Writes the draft's files again if they have other details. Their findings stay the model's.

    `result.json` is left as it is, since the review knows it by its checksum.
    """
    stored = case.stored
    own = stored.result
    if own.review:
        return
    with case.lock:
        case.catch_up()
        analysed = {"case": own.case, **own.info}
        wanted = analysed if case.corrections.info is None else {"case": own.case, **case.corrections.info}
        record = stored.folder / DRAFT
        if wanted == (read_json(record) if record.exists() else analysed):
            return
        info = dict(wanted)
        name = info.pop("case")
        try:
            slide = stored.slide() if own.scan else None
            draft = replace(stored.with_pictures(own), case=name, info=info, slide=slide)
            with output_folder(stored.folder, guard=stored.log.holding_result) as scratch:
                write_reports(draft, scratch)
                (scratch / DRAFT).write_text(json.dumps(wanted))
        except CoverslipError as error:
            raise CoverslipError(f"The model's draft still has the earlier details. {error}") from error


def try_to_redraft(case: ReviewedCase) -> str | None:
    """For after an edit, which stands in any case. Returns a warning if the draft could not follow."""
    try:
        redraft(case)
    except CoverslipError as error:
        return f"Your change is saved. {error}"
    return None
