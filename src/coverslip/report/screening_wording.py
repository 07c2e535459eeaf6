"""The wording of a screening report, which never calls a case negative."""

from typing import Any

from coverslip.assays.assay import Assay
from coverslip.core.result import Result
from coverslip.report.phrases import capitalised, count_row, plural


def worded_screening(result: Result, assay: Assay) -> dict[str, Any]:
    assert assay.screening
    screening, fields = result.summary["screening"], plural(len(result.counted_fields), "field")
    flagged, cells, words = screening["flagged"], result.summary["denominator"]["count"], assay.wording
    worst_first = {name: screening["groups"][name] for name in reversed(assay.flagged_groups)}

    headline = f"No cell was flagged in {fields}"
    if flagged["count"]:
        headline = f"{plural(flagged['count'], 'cell')} flagged as {screening['name']} in {fields}"
    elif not cells:
        headline = f"No {assay.whole.name} were found in {fields}"
    elif flagged["reason"]:
        headline = f"{capitalised(screening['name'])} cells {words.not_assessed}: {flagged['reason']}"
    by_group = [
        f"{name} {words.not_assessed}" + f" ({plural(group['count'], 'candidate')})" * bool(group["count"])
        if group["reason"]
        else f"{group['count']:,} {name}"
        for name, group in worst_first.items()
    ]
    subline = f"{cells:,} {assay.whole.name} were counted." if cells else "Nothing can be concluded from these fields."
    if flagged["count"] and (false := screening["false_flags_per_field"]):
        subline += f" The model errs toward flagging: when it was measured, {false:.1f} flags per field were false."
    if flagged["count"] and len(worst_first) > 1 and (worst := next(iter(worst_first.items())))[1]["reason"]:
        subline += f" Any flagged cell may be {worst[0]}."
    return {
        "headline": headline,
        "emphasis": f"{capitalised(', '.join(by_group))}." if cells and len(by_group) > 1 else "",
        "subline": subline,
        "statements": assay.screening.statements,
        "groups": [
            count_row(name, assay.colors[assay.groups[name][-1]], group, assay)
            | {"members": ", ".join(assay.groups[name])}
            for name, group in (worst_first | screening["groups"]).items()
        ],
    }
