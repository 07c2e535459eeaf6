"""Small pieces of wording that every kind of report uses."""

from collections.abc import Mapping
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.rules import NOT_ASSESSED


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def tags(names: tuple[str, ...]) -> dict[str, str]:
    """A short, distinct tag for each class, so that colour is never the only cue."""
    for length in range(3, 7):
        if len({name[:length] for name in names}) == len(names):
            return {name: name[:length] for name in names}
    return {name: name for name in names}


def count_row(name: str, color: str, entry: Mapping[str, Any], assay: Assay, weak: int = 0) -> dict[str, Any]:
    """The cells of a table's row for one entry of a summary. `weak` are its candidates under the threshold."""
    assessed = entry["status"] != NOT_ASSESSED
    row = {"name": name, "color": color, "assessed": assessed}
    row |= {"count": f"{entry['count']:,}", "percent": "", "interval": "", "bar": entry["percent"] or 0}
    if not assessed:
        parts = [plural(entry["count"], "candidate")] if entry["count"] else []
        parts += [f"{weak} weaker" if parts else plural(weak, "weak candidate")] if weak else []
        row |= {"count": assay.wording.not_assessed, "interval": ", ".join(parts)}
    elif entry["percent"] is not None:
        row |= {"percent": f"{entry['percent']:.1f}%", "interval": "({:.1f}–{:.1f})".format(*entry["interval"])}
    return row


def why_not_assessed(classes: Mapping[str, Mapping[str, Any]], assay: Assay) -> list[str]:
    """A note on the words "not assessed", if any of a summary's `classes` reads so."""
    if not (reasons := [entry["reason"] for entry in classes.values() if entry["reason"]]):
        return []
    usual = (
        f"the model was measured on fewer than {assay.proof.min_examples} examples of that type, or found under "
        f"{assay.proof.min_recall:.0%} of them"
    )
    cause = reasons[0] if len(set(reasons)) == 1 else usual
    words = capitalised(assay.wording.not_assessed)
    return [f"“{words}” does not mean absent: {cause}. Look at its candidates and at the fields."]
