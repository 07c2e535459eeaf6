"""What a signed report says of its signer's answers, of her review, of amendments and of earlier visits."""

import datetime
import sys

from coverslip.assays.form import Verdict
from coverslip.assays.phrases import fields_of, names_of
from coverslip.assays.rules import NOT_ASSESSED
from coverslip.assays.signing import answers_of, chosen_in, headline_of
from coverslip.cases.result import CaseResult
from coverslip.cases.signatures import Amendment, Change, Difference, Review, Visit
from coverslip.cases.versions import Outcome
from coverslip.core.intervals import wilson
from coverslip.language import Language, capitalised
from coverslip.report.case.blocks import Block, Row, Table, Text, filled
from coverslip.report.case.particulars import Entry, day_text, iso_day_text, label_of, shortened
from coverslip.report.case.tasks.base import TaskReport

_MOST_VISITS = 4
_BRIEF_CHANGES = 4  # that the first page has room for
_BRIEF_VALUE = 90  # characters


def time_text(iso: str, language: Language) -> str:
    moment = datetime.datetime.fromisoformat(iso)
    return f"{language.date(moment.date())} {moment:%H:%M} {moment.tzname() or ''}".strip()


def answers(result: CaseResult) -> list[Entry]:
    """Her answers, but for those that are in the headline."""
    language = result.summary.language
    given = answers_of(result.assay, result.summary.verdict or Verdict(), language)
    return [(language.term(label), answer) for label, answer in given.items() if answer]


def comment_of(result: CaseResult) -> str:
    """Her comment, without its first line if that is the headline."""
    text = result.review.signature.comment.strip() if result.review else ""
    first, _, others = text.partition("\n")
    is_headline = " ".join(first.split()).casefold() == result.summary.conclusion.text.casefold()
    return others.strip() if is_headline else text


def amendment_notice(amendment: Amendment, number: int, language: Language) -> list[str]:
    """For the first page. Counts stay off it, since they may be ones that the signer has overruled."""
    heading = language.say(
        "Amended report: this version {number} supersedes version {earlier}, signed on {time}.",
        number=number,
        earlier=amendment.supersedes,
        time=time_text(amendment.signed, language),
    )
    if not amendment.differences:
        return [heading, language.say("The result is the same. Only marks on the fields changed.")]
    lines = _brief_changes(amendment, language)
    if any(difference.kind == "count" for difference in amendment.differences):
        lines.append(language.say("Counts were corrected."))
    if changes_in_full(amendment, language):
        lines.append(language.say("The appendix lists all changes."))
    return [heading, *lines]


def changes_in_full(amendment: Amendment, language: Language) -> list[str]:
    """For the appendix. Nothing, if the first page says it all."""
    lines = [_difference_text(difference, language, sys.maxsize) for difference in amendment.differences]
    return [] if lines == _brief_changes(amendment, language) else lines


def _brief_changes(amendment: Amendment, language: Language) -> list[str]:
    differences = [difference for difference in amendment.differences if difference.kind != "count"]
    return [_difference_text(difference, language, _BRIEF_VALUE) for difference in differences[:_BRIEF_CHANGES]]


def _difference_text(difference: Difference, language: Language, longest: int) -> str:
    """Each value is cut to `longest` characters."""
    if difference.kind == "language":
        return language.say("The earlier version was in another language.")
    what = _changed(difference, language)
    before = shortened(difference.before, longest)
    after = shortened(difference.after, longest)
    if before and after:
        return language.say("{what}: was “{before}”, is now “{after}”.", what=what, before=before, after=after)
    if after:
        return language.say("{what}: “{after}” was added.", what=what, after=after)
    return language.say("{what}: “{before}” was removed.", what=what, before=before)


def _changed(difference: Difference, language: Language) -> str:
    names = {
        "detail": label_of(difference.name, language),
        "count": language.say("Count of {name}", name=language.term(difference.name)),
        "area": language.say("Area of {name}", name=language.term(difference.name)),
        "conclusion": language.say("Conclusion"),
        "comment": language.say("Comment"),
        "signer": language.say("Signer"),
        "fields_counted": language.say("Fields counted"),
        "photographs": language.say("Photographs"),
        "model": language.say("Model"),
        "scale": language.say("Scale"),
        "earlier": language.say("Earlier results of this patient"),
    }
    return names.get(difference.kind) or language.term(difference.name)


def visits(report: TaskReport, earlier: list[Visit]) -> Table | None:
    """The latest of the earlier visits, and then today's."""
    if not earlier:
        return None
    result = report.result
    language = report.language
    today = _compared(report, Outcome.of(result))
    if report.summary.disagreements:
        today = dict.fromkeys(today, "")
    earlier = earlier[-_MOST_VISITS:]
    figures = [_compared(report, visit) for visit in earlier]
    columns = [name for name in today if any(visit[name] for visit in (*figures, today))]
    rows = []
    for visit, own in zip(earlier, figures, strict=True):
        case = shortened(visit.accession or visit.case, 30)
        cells = [own[name] or "–" for name in columns]
        rows.append(Row([iso_day_text(visit.date, language), case, _conclusion_of(visit, report), *cells]))
    day = day_text(result.details.collected, language) or iso_day_text(result.date, language)
    cells = [today[name] or "–" for name in columns]
    rows.append(Row([day, language.say("This report"), report.summary.conclusion.text, *cells], strong=True))
    headings = [language.say("Date"), language.say("Case"), language.say("Conclusion"), *map(capitalised, columns)]
    title = language.say("Earlier results of this patient")
    return Table(title, headings, "lll" + "r" * len(columns), rows, anchor="visits")


def _compared(report: TaskReport, visit: Visit | Outcome) -> dict[str, str]:
    language = report.language
    counts = {name: language.number(count) for name, count in visit.counts.items() if count is not None}
    grades = {name: grade for name, grade in visit.grades.items() if grade and grade != NOT_ASSESSED}
    for texts, bounded in (counts, visit.counts_at_least), (grades, visit.grades_at_least):
        for name in texts.keys() & bounded:
            texts[name] = language.say("at least {value}", value=texts[name])
    return report.compared(counts, grades)


def _conclusion_of(visit: Visit, report: TaskReport) -> str:
    """In this report's language, unless it was in the signer's own words."""
    verdict = Verdict(visit.answers)
    chosen = chosen_in(report.assay, verdict)
    if chosen and not chosen[0].free_text:
        return headline_of(report.assay, verdict, report.language)
    return visit.conclusion or report.language.say("Signed without a conclusion")


def account(review: Review, language: Language, has_model: bool) -> list[Block]:
    """What she changed, and how far she agreed with the model."""
    say = language.say
    reviewed = language.count(
        "{n} field was marked as fully reviewed.", "{n} fields were marked as fully reviewed.", review.fields_reviewed
    )
    lines = [reviewed]
    if review.confirmed:
        lines.append(say("The reviewer looked for, and confirms: {names}.", names=names_of(review.confirmed, language)))
    if not review.changes:
        lines.append(say("Nothing was changed."))
    changes = [Row([_change_text(change, language), language.number(change.count)]) for change in review.changes]

    rows = [
        Row(
            [
                language.term(name),
                *map(language.number, (row.model, row.kept, row.signed)),
                _share(row.kept, row.model, language),
            ]
        )
        for name, row in review.agreement.items()
        if row.model or row.signed
    ]
    scope = say("No agreement is given: no counted field had a finding corrected, or was marked as fully reviewed.")
    if review.fields_compared:
        scope = say(
            "Agreement is over the counted fields that were corrected or marked as fully reviewed: {fields}.",
            fields=fields_of(review.fields_compared, language),
        )
    headings = [say("Type"), say("The model's"), say("Of those kept"), say("Signed"), say("Agreement (95% interval)")]
    return filled(
        Text(say("The review"), [" ".join(lines)], small=False, anchor="review"),
        Table("", [say("Correction"), say("Count")], "lr", changes),
        Table(say("Agreement with the model"), headings, "lrrrr", rows, [scope], "agreement") if has_model else None,
    )


def _change_text(change: Change, language: Language) -> str:
    before = language.term(change.before or "")
    after = language.term(change.after or "")
    texts = {
        "added": language.say("{after} added", after=after),
        "rejected": language.say("{before} rejected", before=before),
        "relabelled": language.say("{before} changed to {after}", before=before, after=after),
        "reshaped": language.say("Shapes adjusted"),
        "region_drawn": language.say("Drawn on the map: {after}", after=after),
        "region_removed": language.say("Parts of the map removed"),
        "field_left_out": language.say("Fields left out"),
        "field_brought_back": language.say("Fields brought back"),
    }
    if change.counted or change.kind in ("field_left_out", "field_brought_back"):
        return texts[change.kind]
    return language.say("{change}, in a field that is not counted", change=texts[change.kind])


def _share(kept: int, total: int, language: Language) -> str:
    if not total:
        return ""
    share, low, high = (language.percent(100 * value, 0) for value in (kept / total, *wilson(kept, total)))
    return f"{share} ({low}–{high})"
