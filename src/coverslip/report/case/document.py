"""A whole report, in finished words. The first page is the patient's result, and all else is its appendix."""

from dataclasses import dataclass

from coverslip.assays.assay import DISCLAIMER
from coverslip.assays.phrases import sentences
from coverslip.assays.signing import signing_of
from coverslip.cases.result import CaseResult
from coverslip.report.case import method, particulars, signed
from coverslip.report.case.blocks import Block, Room, Row, Table, Text, filled
from coverslip.report.case.particulars import Entry
from coverslip.report.case.regions import MapReport
from coverslip.report.case.tasks.base import TaskReport

_COMMENT_LINES = 12  # that the first page has room for
_LINE = 110  # characters


@dataclass(frozen=True)
class Heading:
    """All that the first page must hold, however little room that leaves."""

    title: str
    status: str
    is_draft: bool
    identity: str
    patient: list[Entry]
    specimen: list[Entry]
    others: list[Entry]
    amended: list[str]  # its first line says which version is superseded
    cautions: list[str]
    cautions_first: bool  # they follow a headline that is itself the gravest caution
    label: str  # above the headline
    headline: str
    emphasis: str
    subline: str
    answers: list[Entry]
    comment: Entry | None
    scope: list[str]  # what the result does not cover
    signature: list[Entry]  # a draft's values are blank, to be filled in by hand
    disclaimer: str


@dataclass(frozen=True)
class Document:
    heading: Heading
    first_page: list[Block]  # those that find no room there open the appendix
    appendix_title: str
    appendix: list[Block]


def title_of(result: CaseResult) -> str:
    assay = result.assay
    signed_title = signing_of(assay).title if result.summary.conclusion.by_signer else ""
    return result.summary.language.term(signed_title or assay.title or assay.name)


def cautions_of(result: CaseResult) -> list[str]:
    """Those that stand above the headline."""
    summary = result.summary
    cautions = [] if summary.conclusion.by_signer else summary.cautions
    if not result.synthetic:
        return cautions
    synthetic = summary.language.say(
        "Synthetic case: these fields were drawn by a program. They show the report, not the model's accuracy."
    )
    return [*cautions, synthetic]


def disclaimer_of(result: CaseResult) -> str:
    language = result.summary.language
    disclaimer = language.term(result.assay.wording.disclaimer)
    if result.review and result.assay.wording.disclaimer == DISCLAIMER:  # a clinician has now confirmed it
        disclaimer = language.say("For research and decision support. Not a certified medical device.")
    if language.by_a_model:
        return sentences(disclaimer, language.say("The wording of this report is model-translated from English."))
    return disclaimer


def heading_of(report: TaskReport) -> Heading:
    result = report.result
    language = report.language
    say = language.say
    conclusion = report.summary.conclusion
    status = say("Draft, not signed")
    signature = [(say("Checked by"), ""), (say("Signature"), ""), (say("Date"), "")]
    scope = [] if conclusion.by_signer else report.limits() + method.remarks(report)
    amended = []
    if review := result.review:
        number = review.signature.number
        status = say("Amended report, version {number}", number=number) if review.amendment else say("Final report")
        signature = [
            (say("Electronically signed by"), review.signature.name),
            (say("Signed on"), signed.time_text(review.signature.time, language)),
            (say("Version"), language.number(number)),
        ]
        scope += report.summary.unseen
        if review.amendment:
            amended = signed.amendment_notice(review.amendment, number, language)

    comment, rest = _comment(result)
    if rest:
        comment += f" {say('(continued in the appendix)')}"
    return Heading(
        title=title_of(result),
        status=status,
        is_draft=not result.review,
        identity=particulars.identity(result),
        patient=particulars.patient(result),
        specimen=particulars.specimen(result),
        others=particulars.others(result)[0],
        amended=amended,
        cautions=cautions_of(result),
        cautions_first=not report.summary.leading.is_caution,
        label=say("Conclusion") if conclusion.by_signer else say("Automated finding"),
        headline=conclusion.text,
        emphasis=conclusion.emphasis,
        subline=conclusion.detail,
        answers=signed.answers(result),
        comment=(say("Comment"), comment) if comment else None,
        scope=scope,
        signature=signature,
        disclaimer=disclaimer_of(result),
    )


def _comment(result: CaseResult) -> tuple[str, str]:
    """The part of the signer's comment that the first page has room for, and the rest."""
    text = signed.comment_of(result)
    end = 0
    room = _COMMENT_LINES
    for line in text.splitlines(keepends=True):
        if len(line) > room * _LINE:
            end += line.rfind(" ", 0, room * _LINE) + 1
            break
        end += len(line)
        room -= len(line) // _LINE + 1
        if room <= 0:
            break
    return text[:end].strip(), text[end:].strip()


def documents_of(report: TaskReport, *rooms: Room) -> list[Document]:
    """One for each medium. They differ only in how much their appendix shows."""
    result = report.result
    heading = heading_of(report)
    slide = method.slide_gallery(report)
    regions = MapReport(report)
    first = report.first_page()
    visits = signed.visits(report, result.review.earlier) if result.review else None
    # The task's first block is its main figure.
    first = filled(*first[:1], visits, None if report.by_signer else slide, *regions.first_page(), *first[1:])
    opening = [*_overflow(report), *filled(_model_s_reading(report), slide if report.by_signer else None)]
    account = signed.account(result.review, report.language, report.summary.facts.has_model) if result.review else []
    return [
        Document(
            heading,
            first,
            report.language.say("Appendix"),
            [
                *opening,
                *regions.appendix(room),
                *report.appendix(room),
                *account,
                *method.fields_used(report, room),
                method.method(report),
            ],
        )
        for room in rooms
    ]


def _overflow(report: TaskReport) -> list[Block]:
    """What is too long for the first page."""
    result = report.result
    language = report.language
    rest = _comment(result)[1]
    amendment = result.review and result.review.amendment
    changes = signed.changes_in_full(amendment, language) if amendment else []
    details = [Row([label, value]) for label, value in particulars.others(result)[1]]
    return filled(
        Text(language.say("Comment, continued"), [rest] if rest else [], small=False),
        Text(language.say("What this version changes"), changes, small=False),
        Table(language.say("Further details"), [], "ll", details),
    )


def _model_s_reading(report: TaskReport) -> Text | None:
    """What a draft would say, had nobody signed."""
    summary = report.summary
    if not report.by_signer:
        return None
    leading = summary.leading
    say = report.language.say
    corrected = say("It includes the corrections made in review.") if report.was_corrected else ""
    paragraphs = [
        sentences(say("This is no part of the signer's conclusion."), corrected),
        "" if leading.is_caution else sentences(f"{leading.text}.", leading.emphasis, leading.detail),
        sentences(*summary.reservations, *report.limits()),
    ]
    title = say("The automated reading")
    return Text(title, list(filter(None, paragraphs)), small=False, anchor="automated")
