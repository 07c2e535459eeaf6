"""The task `classify`: each field gets a class. One positive field is never averaged away."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from coverslip.assays.assay import UNCERTAIN, Assay, Decision, class_key
from coverslip.assays.decisions import suspicion
from coverslip.assays.facts import CaseFacts, was_seen
from coverslip.assays.form import Choice
from coverslip.assays.phrases import fields_of, sentences
from coverslip.assays.ranking import Code, Statement
from coverslip.assays.rules import Count, Doubt
from coverslip.assays.tasks.base import Figures
from coverslip.core.field import Field, Reason
from coverslip.core.fields import Block
from coverslip.core.findings import By
from coverslip.language import Language, capitalised


def positive_classes(assay: Assay) -> list[str]:
    """From the mildest to the worst. An assay with neither a negative class nor grades has none."""
    decision = assay.decision or Decision()
    if not (decision.negative or decision.graded):
        return []
    return [name for name in assay.class_names if name != decision.negative]


@dataclass(frozen=True)
class FieldFigures(Figures):
    decision: Decision
    predominant: str | None  # these two are of graded fields
    worst: str | None
    unjudged: int  # fields that need a look
    suspected: int  # those of them that the model would have called positive

    @property
    def blind(self) -> Doubt | None:
        """Why the model may have missed a positive field."""
        return next(filter(None, (self.classes[name].doubt for name in positive_classes(self.assay))), None)

    def name_of(self, label: str, language: Language) -> str:
        if label == UNCERTAIN:
            return language.say("uncertain")
        if label == self.decision.negative and self.blind:  # the model's blindness is no negative
            return language.say("not flagged, which rules nothing out")
        entry = next(entry for entry in self.assay.classes if entry.name == label)
        return language.term(entry.wording or entry.name)

    def statements(self, language: Language) -> Iterator[Statement]:
        of_all = fields_of(self.fields_counted, language)
        if doubtful := self.classes[UNCERTAIN].count:
            text = language.count(
                "{n} of {fields} is uncertain, and needs a human look",
                "{n} of {fields} are uncertain, and need a human look",
                doubtful,
                fields=of_all,
            )
            yield Statement(Code.UNCERTAIN, text)

        if any(self.uncounted.values()):
            parts = [
                language.count(
                    "{finding} in {n} uncounted field",
                    "{finding} in {n} uncounted fields",
                    count,
                    finding=self.name_of(name, language),
                )
                for name, count in reversed(self.uncounted.items())
                if count
            ]
            yield Statement(Code.UNCOUNTED_FLAGGED, capitalised("; ".join(parts)))

        names = [name for name in reversed(self.assay.class_names) if name != self.decision.negative]
        found = [name for name in names if self.classes[name].count]
        if found:
            yield self._found(found, language)
        elif self.decision.negative and self.blind:
            reason = self.blind.text(language)
            yield Statement(Code.NOT_ASSESSED, language.say("These fields were not assessed: {reason}", reason=reason))
        elif self.decision.negative and not doubtful:
            text = capitalised(self.name_of(self.decision.negative, language))
            yield Statement(Code.NONE_FLAGGED, text, language.say("The model judged {fields}.", fields=of_all))

    def _found(self, found: list[str], language: Language) -> Statement:
        """`found` are the classes that some field has, the worst first."""
        of_all = fields_of(self.fields_counted, language)
        listed = "; ".join(
            language.say(
                "{finding} in {count} of {fields}",
                finding=self.name_of(name, language),
                count=self.classes[name].count,
                fields=of_all,
            )
            for name in found
        )
        doubts = [self.classes[name].doubt for name in found if not self.classes[name].assessed]
        unproven = ""
        if doubts and doubts[0]:
            unproven = language.say("This is an unproven finding: {reason}.", reason=doubts[0].text(language))
        if not self.decision.graded:
            return Statement(
                Code.FIELDS_FLAGGED if self.decision.negative else Code.COUNTED, capitalised(listed), unproven
            )
        if not self.worst:
            detail = language.say("The model's guess: {findings}.", findings=listed)
            code = Code.FIELDS_FLAGGED if self.decision.negative else Code.NOT_ASSESSED
            return Statement(code, language.say("Grade not assessed"), sentences(detail, unproven))

        worst = self.name_of(self.worst, language)
        if (self.classes[UNCERTAIN].count or self.unjudged) and self.worst != self.assay.class_names[-1]:
            worst = language.say("at least {value}", value=worst)
        values = {"worst": worst, "count": self.classes[self.worst].count, "fields": of_all}
        if self.predominant:
            grade = self.name_of(self.predominant, language)
            text = language.say("Predominantly {grade}; worst: {worst} ({count} of {fields})", grade=grade, **values)
        else:
            text = language.say("No predominant grade; worst: {worst} ({count} of {fields})", **values)
        return Statement(Code.GRADED, text)

    def unjudged_text(self, language: Language) -> str:
        if not (self.suspected and self.decision.negative):
            return ""
        return language.count("It would have flagged {n} field.", "It would have flagged {n} fields.", self.suspected)

    def unseen_text(self, language: Language) -> str:
        return language.count(
            "The signer did not look at {n} field that the model flagged or found uncertain.",
            "The signer did not look at {n} fields that the model flagged or found uncertain.",
            self.unseen_flags,
        )

    def to_json(self, language: Language) -> dict[str, Any]:
        return {"predominant": self.predominant, "worst": self.worst} if self.decision.graded else {}


class Classify:
    labels_fields = True
    has_outlines = False
    title = "Classified fields"
    sections: tuple[str, ...] = ("decision",)

    def check(self, assay: Assay) -> None:
        if len(assay.classes) < 2 or UNCERTAIN in map(class_key, assay.class_names):
            raise ValueError(f'classes: there must be at least two, and none may be named "{UNCERTAIN}"')

    def labels(self, assay: Assay) -> tuple[str, ...]:
        return (*assay.class_names, UNCERTAIN)

    def screens(self, assay: Assay) -> bool:
        return True

    def figures(self, facts: CaseFacts) -> FieldFigures:
        assay = facts.assay
        decision = assay.decision or Decision()
        total = len(facts.counted)
        counts = facts.counted.tally(_label)
        marked = facts.counted.where(lambda field: field.reviewed or _relabelled(field)).tally(_label)
        classes = {name: facts.count([name], counts, marked, total) for name in assay.class_names}
        classes[UNCERTAIN] = Count(counts[UNCERTAIN], total)
        positives = positive_classes(assay)
        flags = [*positives, UNCERTAIN] if facts.has_model else []
        predominant, worst = _grades(assay.class_names, classes) if decision.graded else (None, None)
        unseen = facts.counted.tally(lambda field: None if was_seen(field) else field.label)
        suspected = facts.unjudged.tally(lambda field: None if field.shows_nothing else field.label)
        return FieldFigures(
            assay=assay,
            fields_counted=total,
            classes=classes,
            uncounted=_uncounted(facts, counts),
            unseen_flags=sum(unseen[name] for name in flags),
            suspicion=max(facts.fields.by_block(_highest_suspicion, assay), default=0),
            decision=decision,
            predominant=predominant,
            worst=worst,
            unjudged=len(facts.unjudged),
            suspected=sum(suspected[name] for name in positives),
        )

    def conclusions(self, assay: Assay) -> list[Choice]:
        negative = assay.decision.negative if assay.decision else None
        return [
            Choice(code=name, text=capitalised(name), clear=name == negative, finds=[] if name == negative else [name])
            for name in assay.class_names
        ]


def suspicion_of_field(assay: Assay, field: Field) -> float:
    """From 0 to 1. A reviewer's label is certain."""
    if _relabelled(field) and field.label in assay.class_names:
        return suspicion(assay, {name: float(name == field.label) for name in assay.class_names})
    return suspicion(assay, field.probabilities or {})


def _highest_suspicion(block: Block, assay: Assay) -> float:
    judged = [field for field in block.fields if field.status in ("ok", "excluded") and not field.shows_nothing]
    return max((suspicion_of_field(assay, field) for field in judged), default=0)


def _label(field: Field) -> str:
    return field.label or UNCERTAIN


def _is_excluded_by_hand(field: Field) -> bool:
    left_out = field.reason is Reason.REVIEWER and not field.shows_nothing
    return field.status == "excluded" and (left_out or _relabelled(field))


def _relabelled(field: Field) -> bool:
    return field.label_by is By.REVIEWER


def _uncounted(facts: CaseFacts, counts: Mapping[str, int]) -> dict[str, int]:
    """The positive fields that a reviewer labelled or left out, where counting them would make the result worse."""
    positives = positive_classes(facts.assay)
    if facts.assay.decision and facts.assay.decision.graded:
        positives = [name for rank, name in enumerate(positives) if not any(counts[n] for n in positives[rank:])]
    uncounted = facts.fields.where(_is_excluded_by_hand).tally(_label)
    return {name: uncounted[name] for name in positives}


def _grades(names: Sequence[str], classes: Mapping[str, Count]) -> tuple[str | None, str | None]:
    """The predominant and the worst. None where the model's blindness, or the uncertain fields, could change one."""
    seen = [name for name in reversed(names) if classes[name].count]  # worst first, so that a tie goes to the worse
    if not seen:
        return None, None
    unproven = {name for name in names if classes[name].doubt}
    most = max(seen, key=lambda name: classes[name].count)
    runner_up = max(classes[name].count for name in names if name != most)
    settled = classes[most].count >= runner_up + classes[UNCERTAIN].count
    worse = names[names.index(seen[0]) + 1 :]
    worst_is_known = classes[seen[0]].assessed and not unproven.intersection(worse)
    return (most if settled and not unproven else None), (seen[0] if worst_is_known else None)
