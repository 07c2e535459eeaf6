"""The sentence for each note on a case or on a field."""

from collections.abc import Mapping

from coverslip.assays.phrases import fields_of
from coverslip.core.field import Field, Reason
from coverslip.core.findings import By
from coverslip.core.notes import Note, NoteCode
from coverslip.language import ENGLISH, Language

# These only say how the case was read. Any other note is a caution.
OF_METHOD = (
    NoteCode.RESCALED,
    NoteCode.ESTIMATED_PIXEL_SIZE,
    NoteCode.SCALE_GIVEN,
    NoteCode.PIXEL_SIZE_GIVEN,
    NoteCode.PIXEL_SIZE_OF_MODEL,
)


def note_text(note: Note, language: Language = ENGLISH) -> str:
    values = note.values
    match note.code:
        case NoteCode.RESCALED:
            return language.say(
                "The cells measured {scale} times the size of those in the model's images, and were rescaled.",
                scale=language.rounded(values["scale"], 2),
            )
        case NoteCode.OFF_SCALE:
            return language.say(
                "The cells measure {scale} times the size that the model expects.",
                scale=language.rounded(values["scale"], 2),
            )
        case NoteCode.UNFAMILIAR_STAIN:
            return language.say("The stain is beyond the range on which the model was measured.")
        case NoteCode.ADAPTED:
            return language.say(
                "The model was set up for this microscope, and its sensitivity here is unmeasured until abnormal cases "
                "have been reviewed."
            )
        case NoteCode.SPECIMEN_UNCHECKED:
            return language.say(
                "This model cannot tell whether the fields show its own kind of specimen. Check that they do."
            )
        case NoteCode.ESTIMATED_PIXEL_SIZE:
            return language.say("The pixel size is only estimated, so nothing is given in microns.")
        case NoteCode.SCALE_GIVEN:
            return language.say(
                "The photographs were taken to have {scale} pixels for each pixel of the model's images.",
                scale=language.rounded(values["scale"]),
            )
        case NoteCode.PIXEL_SIZE_GIVEN:
            return language.say("Sizes take a pixel as {mpp} µm.", mpp=language.rounded(values["mpp"], 4))
        case NoteCode.PIXEL_SIZE_OF_MODEL:
            return language.say(
                "Sizes take a pixel as {mpp} µm, as in the model's training images.",
                mpp=language.rounded(values["mpp"], 4),
            )
        case NoteCode.MIN_SCORE:
            return language.say(
                "Findings were counted from a score of {score}, in place of the model's tuned thresholds.",
                score=language.rounded(values["score"]),
            )
        case NoteCode.KEPT_UNFIT:
            return language.say(
                "Unfit fields were counted on request (--keep-unfit): {count} of {fields}.",
                count=values["count"],
                fields=fields_of(values["fields"], language),
            )
        case NoteCode.SUBFOLDERS_SKIPPED:
            return language.say(
                "Images in subfolders were not analysed ({folders}). --subfolders adds them to the case.",
                folders=values["folders"],
            )
        case NoteCode.TEXT:
            return str(values["text"])


def field_notes(field: Field, language: Language = ENGLISH, names: Mapping[int, str] | None = None) -> list[str]:
    """Why it is not counted, and what else bears on it. `names` are those of the case's fields, by their ids."""
    notes = []
    if field.reason is Reason.REVIEWER:
        notes.append(language.say("Left out by the reviewer."))
    if field.error:  # the cause comes from a library, in English
        notes.append(field.error if language is ENGLISH else language.say("It could not be read."))
    if field.repeat_of and field.reason is Reason.REPEAT:
        name = (names or {}).get(field.repeat_of, field.repeat_of)
        notes.append(language.say("The same field as {name}, which stands in its place.", name=name))
    if field.unfit:
        notes.append(_unfit_text(field.unfit, language))
    if field.grey:
        notes.append(language.say("It is grey, and the model goes by colour."))
    if field.restored:
        notes.append(language.say("Counted by the reviewer's choice."))
    if field.label_by is By.REVIEWER:
        notes.append(language.say("Labelled by the reviewer."))
    return notes


def _unfit_text(reason: Reason, language: Language) -> str:
    texts = {
        Reason.DARK: language.say("It is too dark."),
        Reason.BLANK: language.say("It is blank."),
        Reason.BLURRED: language.say("It is out of focus."),
        Reason.OTHER_SPECIMEN: language.say("It looks like another kind of specimen."),
        Reason.NO_TISSUE: language.say("No tissue was found on it."),
    }
    return texts[reason]
