"""A case with its corrections applied."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from coverslip.assays.form import Verdict
from coverslip.cases.columns import with_columns
from coverslip.cases.corrections import Corrections, Place, without_rejected
from coverslip.cases.edits import checked_changes, place_in
from coverslip.cases.layout import COLUMNS, signed_numbers
from coverslip.cases.log import LogState
from coverslip.cases.result import CaseResult, verdict_of
from coverslip.cases.stored import StoredCase
from coverslip.cases.versions import Outcome, last_signed
from coverslip.core.counting import count_once
from coverslip.core.field import Field
from coverslip.core.fields import Fields
from coverslip.language.lab import Lab


class Status(StrEnum):
    NEW = "new"
    IN_REVIEW = "in review"
    SIGNED = "signed"
    EDITED = "edited after signing"


class ReviewedCase:
    """Follows the log, which is the truth, since another server may write to it too. Threads may share one."""

    corrections: Corrections
    _state: LogState  # up to which the log has been applied
    _fields: dict[int, Field]  # each with its own corrections, by their ids
    _kept: dict[int, Field]  # the same, without the objects that she has rejected
    _edited: set[int]  # the ids of those that she has done more to than look at
    _counted: Fields  # with each cell that several show counted once
    _is_stale: bool  # whether a field has changed since

    def __init__(self, stored: StoredCase) -> None:
        self.stored = stored
        self.lock = threading.RLock()
        self._signed: tuple[list[int], Outcome | None] = [], None
        self._forget()

    @classmethod
    def open(cls, folder: Path) -> "ReviewedCase":
        return cls(StoredCase.open(folder))

    def edit(self, changes: Mapping[str, Any], known: int) -> None:
        """`known` is the revision that the editor had before her."""
        changes = checked_changes(changes, self.stored)
        for key, value in changes.items():
            if (place := Place.of(key)) and value and value.get("reviewed"):
                self.stored.keep_picture(self.stored.fields[place.field])
        if changes:
            self.stored.log.edit(changes, known)

    def mark_seen(self, keys: list[str]) -> None:
        for key in keys:
            place_in(self.stored, key)
        if keys:
            self.stored.log.mark_seen(keys)

    def catch_up(self) -> LogState:
        """Apply what the log has gained. Only the fields that it concerns are worked out again."""
        with self.lock:
            state = self.stored.log.state(self._state.revision, self._state.seen_count)
            if (
                state.revision < self._state.revision or state.seen_count < self._state.seen_count
            ):  # it was lost, or restored
                self._forget()
                state = self.stored.log.state()
            self.apply(state.changes, state.seen)
            self._state = state
            return state

    def apply(self, changes: Mapping[str, Any], seen: Iterable[str] = ()) -> None:
        """In memory only."""
        touched = {self.corrections.put(key, value) for key, value in changes.items()}
        touched |= {self.corrections.mark_seen(key) for key in seen}
        for field_id in touched:
            if field_id in self._fields:
                own = self.corrections.fields[field_id]
                field = self._fields[field_id] = own.applied(self.stored.fields[field_id])
                (self._edited.add if own.objects or own.choices else self._edited.discard)(field_id)
                self._kept[field_id] = without_rejected(field) if field_id in self._edited else field
                self._is_stale = True

    def status(self) -> Status:
        state = self.catch_up()
        last = state.signatures[-1] if state.signatures else None
        newest = max(signed_numbers(self.stored.folder), default=0)
        if last and last.revision == state.revision and last.number >= newest:
            return Status.SIGNED
        if last or newest:
            return Status.EDITED
        return Status.IN_REVIEW if state.revision else Status.NEW

    def last_signed(self) -> Outcome | None:
        with self.lock:
            if self._signed[0] != (numbers := signed_numbers(self.stored.folder)):
                self._signed = numbers, last_signed(self.stored.folder)
            return self._signed[1]

    def fields(self) -> list[Field]:
        """As of the last `catch_up`."""
        with self.lock:
            if self._is_stale:
                fields = list(self._kept.values())
                if any(self._fields[field_id].overlap for field_id in self._edited):
                    fields = count_once(list(self._fields.values()), self.stored.result.assay.flagged)
                    fields = [without_rejected(field) if field.id in self._edited else field for field in fields]
                self._counted = Fields(fields, self._counted)
                self._is_stale = False
            return self._counted

    def current(self) -> CaseResult:
        """The result as it now stands: the signer's if nothing has been edited since she signed. It has no pictures."""
        with self.lock:
            if self.status() is not Status.SIGNED:
                review = self.stored.result.review  # this folder may itself be a signed version
                return replace(self.concluded(verdict_of(review.signature) if review else None), review=review)
            signature = self._state.signatures[-1]
            signed = self.last_signed()
            lab = signed.lab if signed else None
            return replace(self.concluded(verdict_of(signature), lab), review=signed.review if signed else None)

    def concluded(self, verdict: Verdict | None, lab: Lab | None = None) -> CaseResult:
        """The corrected result, as of the last `catch_up`, with a signer's verdict or as a draft."""
        own = self.stored.result
        lab = lab or own.lab
        with self.lock:
            fields = self.fields()
            confirmed = self.corrections.confirmed.union(own.confirmed)
            info = dict(own.info if self.corrections.info is None else self.corrections.info)
        return replace(
            own,
            case=info.pop("case", own.case),
            info=info,
            fields=fields,
            confirmed=tuple(name for name in own.rules.confirmable if name in confirmed),
            summary=own.rules.summary(fields, confirmed, notes=own.notes, verdict=verdict, language=lab.speech),
            lab=lab,
        )

    def whole(self) -> CaseResult:
        """`current`, with its pictures and further columns."""
        result = self.current()
        result = replace(result, fields=with_columns(result.fields, self.stored.folder / COLUMNS))
        return result if self.stored.result.review else self.stored.with_pictures(result)

    def _forget(self) -> None:
        self.corrections = Corrections()
        self._fields = dict(self.stored.fields)
        self._kept = dict(self._fields)
        self._edited = set()
        self._counted = Fields.of(self.stored.result.fields)
        self._is_stale = False
        self._state = LogState()
