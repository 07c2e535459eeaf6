"""How a case was read: its fields, its slide and its model."""

from coverslip.assays.notes import OF_METHOD, note_text
from coverslip.assays.phrases import fields_of, sentences
from coverslip.language import ENGLISH
from coverslip.report.case.blocks import Block, Gallery, Picture, Room, Row, Table, Text, filled
from coverslip.report.case.heat_map import FEWEST_FIELDS, heat_map
from coverslip.report.case.regions import MapReport
from coverslip.report.case.tasks.base import TaskReport


def remarks(report: TaskReport) -> list[str]:
    """On the scale and the area, which bear on every figure."""
    language = report.language
    facts = report.summary.facts
    found = [note_text(note, language) for note in report.result.notes if note.code in OF_METHOD]
    if facts.overlapping:
        overlap = language.say(
            "{count} photographs overlap, and each cell is counted once. The area read is that of {area} fields.",
            count=facts.overlapping,
            area=language.number(facts.area, 1),
        )
        found.append(overlap)
    return found


def slide_gallery(report: TaskReport) -> Gallery | None:
    """Its heat map, beside the slide as it is."""
    result = report.result
    language = report.language
    if not (result.scan and result.scan.overview):
        return None
    title = language.say("The slide")
    overview, tinted = MapReport(report).overview()
    all_counted = len(report.summary.facts.counted) == len(result.fields)
    if all_counted and len(result.fields) < FEWEST_FIELDS:
        return Gallery(title, tinted, [overview], 2, anchor="slide")
    heats, legend = report.heat()
    if not all_counted:
        legend = sentences(legend, language.say("A cross marks a field that was not counted."))
    shaded = Picture(0, overview.box, jpeg=heat_map(result.scan.overview, result.fields, heats))
    return Gallery(title, sentences(legend, tinted), [shaded, overview], 2, anchor="slide")


def _slide_text(report: TaskReport) -> list[str]:
    result = report.result
    language = report.language
    if not (scan := result.scan):
        return []
    first = result.fields[0]
    area = first.width * first.height / (scan.columns * scan.rows) / 1e6
    each = f"{language.rounded(area, 2)} {language.say('megapixels')}"
    if scan.mpp:
        each = f"{language.rounded(area * scan.mpp**2, 2)} mm²"
    divided = language.say(
        "The slide {file}, of {width} × {height} pixels, was divided into {columns} × {rows} fields of about {area}. "
        "Those with only glass were passed over.",
        file=first.file,
        width=first.width,
        height=first.height,
        columns=scan.columns,
        rows=scan.rows,
        area=each,
    )
    if not scan.mpp:
        return [divided]
    return [divided, language.say("Sizes take a pixel as {mpp} µm.", mpp=language.rounded(scan.mpp))]


def fields_used(report: TaskReport, room: Room) -> list[Block]:
    language = report.language
    say = language.say
    numbered = list(enumerate(report.result.fields, 1))
    left_out = [(number, field) for number, field in numbered if field.status != "ok"]
    rows = [Row([f"{number}: {field.name}", report.notes_on(field)]) for number, field in left_out[: room.rows]]
    table = Table(say("Fields left out"), [], "ll", rows, _more(report, len(left_out), room), "left-out")
    if report.result.scan or not room.printed:
        return filled(table)
    counted = [f"{number}:\N{NO-BREAK SPACE}{field.name}" for number, field in numbered if field.status == "ok"]
    listed = [" · ".join(counted[: room.rows])] if counted else []
    return filled(table, Text(say("Fields counted"), listed + _more(report, len(counted), room)))


def _more(report: TaskReport, count: int, room: Room) -> list[str]:
    if count <= room.rows:
        return []
    file = "fields.csv" if report.result.scan else "result.json"
    return [report.language.say("And {count} more, which {file} lists.", count=count - room.rows, file=file)]


def method(report: TaskReport) -> Text:
    result = report.result
    language = report.language
    counted = len(report.summary.facts.counted)
    fields = language.say(
        "Counted: {count} of {fields}.", count=counted, fields=fields_of(len(result.fields), language)
    )
    paragraphs = [
        sentences(fields, *_slide_text(report), *(remarks(report) if report.by_signer else [])),
        sentences(*report.method(), *map(language.term, report.assay.wording.notes)),
    ]
    if result.model_sha256:
        model = language.say("Model {name}, SHA-256 {checksum}.", name=result.model_name, checksum=result.model_sha256)
        terms = result.model_terms
        if terms and language is not ENGLISH:  # they are its author's own words
            terms = language.say("The file result.json gives its terms of use.")
        paragraphs.append(sentences(model, terms))
    paragraphs.append(MapReport(report).method())
    return Text(language.say("Method"), list(filter(None, paragraphs)), anchor="method")
