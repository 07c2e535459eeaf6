"""What a signer may conclude under an assay, and whether that agrees with what still counts."""

import functools
from collections.abc import Sequence

from coverslip.assays.assay import Assay
from coverslip.assays.form import CONCLUSION, Choice, Question, Signing, Verdict
from coverslip.assays.storage import load_assay
from coverslip.assays.tasks import task_of
from coverslip.assays.tasks.base import Figures
from coverslip.core.errors import CoverslipError
from coverslip.files.shipped import built_in_assays
from coverslip.language import ENGLISH, Language, capitalised, translatable

_NORMAL = Choice(code="normal", text=translatable("No abnormality was seen"), clear=True)
_INADEQUATE = Choice(code="inadequate", text=translatable("Inadequate specimen"), clear=True)
_OTHER = Choice(code="other", text=translatable("Other, in my own words"), free_text=True)
_LONGEST_HEADLINE = 160  # characters


def signing_of(assay: Assay) -> Signing:
    """An assay with no `[signing]` has that of the built-in one with its classes or title, or else one by its rules."""
    if assay.signing:
        return assay.signing
    derived = task_of(assay).conclusions(assay)
    namesake_first = sorted(built_in_assays(), key=lambda name: name != assay.name)
    for other in map(_built_in, namesake_first):
        alike = set(other.class_names) == set(assay.class_names) or other.title == assay.title
        if other.signing and alike and task_of(other).labels_fields == task_of(assay).labels_fields:
            return _with_own_patterns(other.signing, derived)
    conclusions = {choice.code: choice for choice in (*derived, _INADEQUATE, _OTHER)}
    if not any(choice.clear or choice.code == _NORMAL.code for choice in derived):
        conclusions = {_NORMAL.code: _NORMAL} | conclusions
    return Signing(conclusions=list(conclusions.values()))


def form_of(assay: Assay) -> list[Question]:
    """The questions of the signing dialog, in English. `language.term` translates their labels and texts."""
    signing = signing_of(assay)
    conclusion = Question(key=CONCLUSION, label=translatable("Conclusion"), choices=signing.conclusions, required=True)
    return [conclusion, *signing.questions]


def checked(assay: Assay, verdict: Verdict) -> Verdict:
    """Refuse answers that are unknown, missing, or at odds with each other."""
    questions = {question.key: question for question in form_of(assay)}
    for key, codes in verdict.answers.items():
        if key not in questions:
            raise CoverslipError(f'This report has no question "{key}". It has: {", ".join(questions)}.')
        known = [choice.code for choice in questions[key].choices]
        if unknown := [code for code in codes if code not in known]:
            raise CoverslipError(f'{questions[key].label}: "{unknown[0]}" is not one of: {", ".join(known)}.')
    for question in questions.values():
        chosen = verdict.chosen(question)
        if question.required and not chosen:
            raise CoverslipError(f"{question.label}: choose one before you sign.")
        if len(chosen) > 1 and not question.multiple:
            raise CoverslipError(f"{question.label}: choose only one.")
        [conclusion] = verdict.chosen(questions[CONCLUSION])
        for choice in chosen:
            if not choice.suits(conclusion.code):
                raise CoverslipError(f"“{choice.text}” does not go with “{conclusion.text}”. Change one of them.")
            if choice.free_text and not verdict.text.strip():
                raise CoverslipError("Write your conclusion in the comment. Its first line will be the headline.")
    return verdict


def chosen_in(assay: Assay, verdict: Verdict) -> list[Choice]:
    """The conclusion first. Nothing, if she chose none."""
    questions = form_of(assay)
    if not verdict.chosen(questions[0]):
        return []
    return [choice for question in questions for choice in verdict.chosen(question)]


def headline_of(assay: Assay, verdict: Verdict, language: Language = ENGLISH) -> str:
    """Her conclusion in words. Empty if she chose none."""
    chosen = chosen_in(assay, verdict)
    if not chosen:
        return ""
    words = [_own_headline(verdict.text) if chosen[0].free_text else language.term(chosen[0].text)]
    for question in form_of(assay):
        if question.in_headline:
            words += [language.term(choice.text) for choice in verdict.chosen(question)]
    return capitalised(", ".join(words))


def answers_of(assay: Assay, verdict: Verdict, language: Language = ENGLISH) -> dict[str, str]:
    """Her answers that are no part of the headline, by their questions' English labels. Empty where she gave none."""
    return {
        question.label: "; ".join(language.term(choice.text) for choice in verdict.chosen(question))
        for question in signing_of(assay).questions
        if not question.in_headline
    }


def _own_headline(text: str) -> str:
    line = " ".join(text.strip().partition("\n")[0].split())
    return line if len(line) <= _LONGEST_HEADLINE else f"{line[:_LONGEST_HEADLINE].rsplit(' ', 1)[0]}…"


def ruled_out(assay: Assay, chosen: Sequence[Choice]) -> list[str]:
    """The abnormal classes that would contradict these choices, the worst first."""
    named = {name for question in form_of(assay) for choice in question.choices for name in choice.finds}
    abnormal = [name for name in assay.class_names if name in named or name in assay.flagged]
    if any(choice.clear for choice in chosen):
        return abnormal[::-1]
    found = [abnormal.index(name) for choice in chosen for name in choice.finds if name in abnormal]
    return abnormal[max(found) + 1 :][::-1] if found else []


def disagreements(figures: Figures, chosen: Sequence[Choice], language: Language) -> list[str]:
    """How her choices differ from the cells or fields that still count. She may sign all the same."""
    counts = {name: count.count + figures.uncounted.get(name, 0) for name, count in figures.classes.items()}
    sentences = []
    against = [name for name in ruled_out(figures.assay, chosen) if counts[name]]
    if against:
        listed = "; ".join(f"{figures.name_of(name, language)}: {language.number(counts[name])}" for name in against)
        sentences.append(
            language.say("These findings still stand against the conclusion: {findings}.", findings=listed)
        )
    for choice in chosen:
        names = [name for name in choice.finds if name in counts]
        if names and not any(counts[name] for name in names):
            text = language.term(choice.text)
            sentences.append(language.say("Nothing that is counted supports “{conclusion}”.", conclusion=text))
    return sentences + figures.objections(chosen, language)


@functools.cache
def _built_in(name: str) -> Assay:
    return load_assay(name)


def _with_own_patterns(signing: Signing, derived: Sequence[Choice]) -> Signing:
    """A lab's copy of a built-in assay may have added patterns."""
    known = {choice.pattern for choice in signing.conclusions} | {choice.code for choice in signing.conclusions}
    added = [choice for choice in derived if choice.pattern and choice.pattern not in known]
    *usual, last = signing.conclusions
    return signing.model_copy(update={"conclusions": [*usual, *added, last]})
