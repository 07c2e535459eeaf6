"""What can go wrong with a case of any task, as statements for the ranked table."""

from collections.abc import Iterator

from coverslip.assays.facts import CaseFacts
from coverslip.assays.notes import OF_METHOD, note_text
from coverslip.assays.phrases import fields_of, nothing_follows, sentences
from coverslip.assays.ranking import Code, Statement
from coverslip.core.field import Reason
from coverslip.core.notes import Note, NoteCode
from coverslip.language import Language


def cautions(facts: CaseFacts, suspects: str, language: Language) -> Iterator[Statement]:
    """`suspects` says what the model suspects in the fields that it could not judge."""
    yield from _of_fields(facts, suspects, language)
    yield from _of_the_model(facts, language)
    for note in facts.notes:
        if note.code not in (*OF_METHOD, NoteCode.OFF_SCALE, NoteCode.UNFAMILIAR_STAIN):
            yield Statement(Code.NOTE, note_text(note, language), may_lead=False)


def _of_fields(facts: CaseFacts, suspects: str, language: Language) -> Iterator[Statement]:
    if not facts.counted:
        yield Statement(Code.NO_USABLE_FIELD, language.say("No usable field"), nothing_follows(language))

    reasons = facts.fields.tally(lambda field: field.reason)
    unjudged = len(facts.unjudged)
    unread = reasons[Reason.DAMAGED]
    if facts.screens and unjudged:
        text = language.count("{n} field needs a human look", "{n} fields need a human look", unjudged)
        cause = language.count("The model could not judge it.", "The model could not judge them.", unjudged)
        yield Statement(Code.NEED_A_LOOK, text, sentences(cause, suspects))
    elif unread:
        text = language.count(
            "{n} field could not be read or counted", "{n} fields could not be read or counted", unread
        )
        yield Statement(Code.UNREAD, text, may_lead=False)

    if foreign := reasons[Reason.OTHER_SPECIMEN]:
        text = language.count(
            "{n} field looks like another kind of specimen", "{n} fields look like another kind of specimen", foreign
        )
        advice = language.say("Check that the model suits this specimen and its magnification.")
        yield Statement(Code.OTHER_SPECIMEN, text, advice, may_lead=foreign > len(facts.counted))

    if facts.screens and (left_out := reasons[Reason.REVIEWER]):
        text = language.count("The reviewer left out {n} field", "The reviewer left out {n} fields", left_out)
        yield Statement(Code.LEFT_OUT, text, may_lead=False)


def _of_the_model(facts: CaseFacts, language: Language) -> Iterator[Statement]:
    """Once a reviewer has looked for a class herself, what she found may lead instead."""
    may_lead = not facts.confirmed
    if not facts.has_model and len(facts.confirmed) < len(facts.evidence):
        text = language.say("No model has looked at these fields")
        detail = language.say("Only what a reviewer marks is counted.")
        yield Statement(Code.NO_MODEL, text, detail, may_lead=may_lead)

    if note := facts.note(NoteCode.OFF_SCALE):
        text = note_text(note, language).removesuffix(".")
        yield Statement(Code.OFF_SCALE, text, _of_the_scale(facts, note, language), may_lead=may_lead)

    if note := facts.note(NoteCode.UNFAMILIAR_STAIN):
        text = note_text(note, language).removesuffix(".")
        detail = sentences(_withheld(facts, language), _set_up(language))
        yield Statement(Code.UNFAMILIAR_STAIN, text, detail, may_lead=may_lead)

    if facts.mostly_unfit and facts.counted:
        detail = language.say(
            "The model could not use {count} of {fields}. Check the specimen, the focus and the light.",
            count=facts.unfit,
            fields=fields_of(facts.unfit + len(facts.counted), language),
        )
        yield Statement(Code.MOSTLY_UNFIT, language.say("Most of the fields are unfit"), detail, may_lead=may_lead)

    if facts.grey:
        text = language.count("{n} field is grey", "{n} fields are grey", facts.grey)
        detail = language.say("The model goes by colour.")
        yield Statement(Code.GREY, text, detail, may_lead=may_lead and facts.mostly_grey)


def _of_the_scale(facts: CaseFacts, note: Note, language: Language) -> str:
    cause = language.say("Another magnification may be the cause.")
    if facts.screens and note.values["scale"] > 1:
        cause = language.say("Enlarged nuclei or another magnification may be the cause.")
    if facts.note(NoteCode.UNFAMILIAR_STAIN):  # whose statement says the rest
        return cause
    if facts.screens:  # setting up on an abnormal smear would shrink its nuclei to normal
        return sentences(cause, language.say("If normal smears say so too, set up the model for this microscope."))
    return sentences(cause, _withheld(facts, language), _set_up(language))


def _withheld(facts: CaseFacts, language: Language) -> str:
    if facts.assay.grading or facts.assay.patterns:
        return language.say("The model's counts are unproven here, so they give no grade or pattern.")
    return language.say("The model's findings are unproven here, and rule nothing out.")


def _set_up(language: Language) -> str:
    return language.say("Set up the model for this microscope, in the browser or with “coverslip adapt”.")
