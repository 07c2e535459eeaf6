"""The list of the served folder's cases, searched, filtered and sorted, and the cases that bear on each other."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from coverslip.cases.overview import Overviews
from coverslip.cases.reviewed import Status
from coverslip.cases.versions import Outcome
from coverslip.core.details import Details, comparable
from coverslip.core.errors import CoverslipError
from coverslip.review.bodies import Listing
from coverslip.review.case_index import CaseIndex, Entry, searchable
from coverslip.review.letterhead import Letterhead
from coverslip.review.rows import entry_of, shortened
from coverslip.review.served_folder import ServedFolder

_MOST_RELATED = 50


def _is_signed(entry: Entry) -> bool:
    return entry.row["status"] == Status.SIGNED


def _is_urgent(entry: Entry) -> bool:
    return entry.row.get("urgent", False) and not _is_signed(entry)


_SHOWN: dict[str, Callable[[Entry], bool]] = {
    "all": lambda _: True,
    "unsigned": lambda entry: not _is_signed(entry),
    "urgent": _is_urgent,
    "signed": _is_signed,
}
_ORDERS: dict[str, Callable[[Entry], Any]] = {
    "urgency": lambda entry: (entry.is_analysed, _is_signed(entry), -entry.row.get("priority", 0)),
    "case": lambda _: 0,
    "patient": lambda entry: _blank_last(entry.details.get("patient_name") or entry.details.get("patient_id", "")),
    "status": lambda entry: entry.row["status"],
    "specimen": lambda entry: _blank_last(entry.row.get("specimen", "")),
    "date": lambda entry: _blank_last(entry.row.get("date", "")),
}


class Worklist:
    def __init__(self, served: ServedFolder, letterhead: Letterhead) -> None:
        self._served = served
        self._index = CaseIndex(served, lambda folder: entry_of(folder, served, letterhead))
        self.overviews = Overviews(served.case_in_passing)

    def listed(self, asked: Listing) -> dict[str, Any]:
        """A page of the list does not wait for thousands of cases to be read. `unread` says how many are left."""
        if asked.limit and asked.rescan:
            self._index.scan()
        every = self._index.entries if asked.limit else self._index.all_entries()
        found = [entry for entry in every if entry.row.get("assay") == asked.assay] if asked.assay else every
        for word in searchable(asked.search).split():
            found = [entry for entry in found if word in entry.text]
        shown = {name: list(filter(is_shown, found)) for name, is_shown in _SHOWN.items()}
        chosen = sorted(shown[asked.show], key=lambda entry: entry.name_order)
        chosen.sort(key=_ORDERS[asked.sort])
        if asked.reverse:
            chosen.reverse()
        chosen.sort(key=lambda entry: entry.row["id"] != asked.first)
        return {
            "cases": [entry.row for entry in chosen[asked.start :][: asked.limit]],
            "counts": {name: len(entries) for name, entries in shown.items()},
            "specimens": {entry.row["assay"]: entry.row["specimen"] for entry in every if entry.is_analysed},
            "total": len(every),
            "unread": self._index.unread,
        }

    def related(self, info: Mapping[str, str], checksums: Collection[str], but: str = "") -> dict[str, Any]:
        """The other cases of the same patient, with the same accession number, or with some of the same files."""
        details = {name: comparable(value) for name, value in Details.of(info).identifiers.items()}
        own = set(map(shortened, checksums))
        found: dict[str, list[dict[str, Any]]] = {"patient": [], "other_person": [], "accession": [], "files": []}
        for entry in self._index.all_entries():
            if entry.row["id"] == but:
                continue
            if kinship := _kinship(details, entry.details):
                found[kinship].append(entry.row)
            if "accession" in details and details["accession"] == entry.details.get("accession"):
                found["accession"].append(entry.row)
            if own and (shared := own.intersection(entry.photographs.split())):
                found["files"].append(entry.row | {"shared": len(shared)})
        return {
            kind: sorted(rows, key=lambda row: row.get("date", ""), reverse=True)[:_MOST_RELATED]
            for kind, rows in found.items()
        }

    def earlier_visits(self, folder: Path, today: Outcome) -> dict[str, Outcome]:
        """The last signed versions of the same patient's other cases, by their names, the oldest first."""
        if not today.details.patient_id:
            return {}
        signed = self._signed_for(comparable(today.details.patient_id), self._served.name_of(folder))
        visits = [(name, visit) for name, visit in signed if visit.is_earlier_visit_of(today)]
        return dict(sorted(visits, key=lambda visit: visit[1].day))

    def _signed_for(self, patient: str, but: str) -> Iterator[tuple[str, Outcome]]:
        for entry in self._index.all_entries():
            name = entry.row["id"]
            if entry.signed_patient == patient and name != but:
                with suppress(CoverslipError):  # the worklist shows what is wrong with it
                    if signed := self.overviews.of(self._served.folder(name)).signed:
                        yield name, signed


def _kinship(ours: Mapping[str, str], theirs: Mapping[str, str]) -> str | None:
    """One patient ID under two names or birth dates is most likely mistyped."""
    if "patient_id" in ours and "patient_id" in theirs and ours["patient_id"] != theirs["patient_id"]:
        return None
    same = [ours[name] == theirs[name] for name in ("patient_name", "birth_date") if name in ours and name in theirs]
    if "patient_id" in ours and "patient_id" in theirs:
        return "patient" if all(same) else "other_person"
    return "patient" if same == [True, True] else None


def _blank_last(text: str) -> tuple[bool, str]:
    return not text, searchable(text)
