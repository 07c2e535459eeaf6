// Lays out a report's `Document`. Every word comes finished from data.json.
#let data = json("data.json")
#let (heading: head, first_page, appendix_title, appendix) = data.document

#let ink = rgb("#1c2430")
#let soft = rgb("#55606e")
#let accent = rgb("#1f4468")
#let amber = rgb("#8a5a00")
#let hairline = 0.4pt + rgb("#c9ced6")
#let margin = (x: 18mm, top: 15mm, bottom: 19mm)
#let (paper-width, paper-height) = (a4: (210mm, 297mm), letter: (8.5in, 11in)).at(data.lab.paper)
#let width = paper-width - 2 * margin.x
#let height = paper-height - margin.top - margin.bottom
#let gap = 15pt
#let picture-heights = (46mm, 34mm, 25mm) // the first page takes the largest with which all of it fits

#let small(body) = text(size: 8.5pt, fill: soft, body)
#let label(body) = text(size: 7.5pt, fill: soft, tracking: 0.5pt, upper(body))
#let swatch(color) = if color != "" { box(square(size: 5.5pt, fill: rgb(color))) + h(3.5pt) }
#let given(..parts) = parts.pos().filter(part => part not in (none, "", ()))
#let title(block) = if block.title != "" {
  text(size: 10.5pt, weight: "bold", fill: accent, swatch(block.at("color", default: "")) + block.title)
}

#set document(title: head.title + ": " + head.identity, author: given(data.lab.name), date: auto)
#set text(size: 10pt, font: "Libertinus Serif", fill: ink, lang: data.language, hyphenate: false)
#set par(leading: 0.5em, spacing: 0.7em)
#set page(width: paper-width, height: paper-height, margin: margin, footer-descent: 4mm, footer: context {
  let pages = data.page.replace("{page}", str(here().page())).replace("{pages}", str(counter(page).final().first()))
  set text(size: 8pt, fill: soft)
  block(stroke: (top: hairline), inset: (top: 4pt), grid(
    columns: (1fr, auto),
    gutter: 10pt,
    head.identity + " · " + head.status, pages,
  ))
})
// A long identifier or file name may break anywhere, rather than run off the page.
#show regex("[^\s]{22}"): it => it + sym.zws
// Portuguese and others repeat a hyphen that ends a line, which would change an accession number.
#show "-": set text(lang: "en")

// Blocks

#let as-table(part) = {
  if part.rows.len() > 0 {
    let aligns = part.align.clusters().map(side => if side == "l" { left } else { right })
    let widest = calc.max(0, part.align.position(regex("l(r|$)")))
    table(
      columns: range(aligns.len()).map(column => if column == widest { 1fr } else { auto }),
      align: (column, _) => aligns.at(column) + bottom,
      stroke: (_, row) => (bottom: if row == 0 and part.headings != () { 0.6pt + soft } else { hairline }),
      inset: (column, _) => (left: if column == 0 { 0pt } else { 13pt }, right: 0pt, y: 3.4pt),
      ..if part.headings != () { (table.header(..part.headings.map(small)),) },
      ..part.rows.map(row => {
        let cells = row.cells.map(cell => if row.strong { strong(cell) } else { cell })
        (swatch(row.color) + cells.first(), ..cells.slice(1))
      }).flatten(),
    )
  }
  if part.notes != () { block(above: 6pt, small(part.notes.join(" "))) }
}

#let as-picture(picture, side, tallest) = {
  let down = calc.min(side / picture.aspect, tallest)
  let across = down * picture.aspect
  let frame = box(width: across, height: down, {
    image(picture.jpeg, width: across, height: down, fit: "stretch")
    for ring in picture.rings {
      place(top + left, polygon(stroke: 0.7pt + rgb(picture.color), ..ring.map(((x, y)) => (x * across, y * down))))
    }
    if picture.weak {
      place(top + left, rect(width: across, height: down, stroke: (paint: ink, thickness: 1pt, dash: "dashed")))
    }
    if picture.scale != none {
      place(bottom + right, box(fill: white, inset: 1.2pt, stack(
        spacing: 1pt,
        align(center, text(size: 5.5pt, picture.scale.label)),
        align(center, rect(width: picture.scale.share * across, height: 1pt, fill: ink)),
      )))
    }
  })
  let caption = given(
    if picture.title != "" { text(size: 8pt, weight: "bold", swatch(picture.color) + picture.title) },
    ..picture.lines.map(line => text(size: 7.2pt, fill: soft, line)),
  )
  block(breakable: false, width: side, stack(spacing: 3pt, frame, ..caption))
}

#let as-gallery(part, tallest) = {
  let gutter = 4pt
  let side = (width - gutter * (part.across - 1)) / part.across
  grid(
    columns: (side,) * part.across,
    column-gutter: gutter,
    row-gutter: 7pt,
    ..part.pictures.map(picture => as-picture(picture, side, calc.min(side, tallest))),
  )
}

#let as-text(part) = for paragraph in part.paragraphs { par(if part.small { small(paragraph) } else { paragraph }) }

#let laid-out(part, tallest: picture-heights.first()) = block(width: 100%, above: gap, below: 0pt, {
  let top = given(title(part), if part.kind == "gallery" and part.note != "" { small(part.note) })
  if top != () { block(sticky: true, below: 6pt, top.join(h(6pt))) }
  (table: as-table, gallery: part => as-gallery(part, tallest), text: as-text).at(part.kind)(part)
})

// The first page

#let entries(list, labels: auto) = grid(
  columns: (labels, 1fr),
  column-gutter: 9pt,
  row-gutter: 5.5pt,
  ..list.map(((name, value)) => (text(fill: soft, name), value)).flatten(),
)

#let letterhead = if data.lab.logo or data.lab.name + data.lab.address != "" {
  grid(
    columns: (auto, 1fr, auto),
    align: (left + horizon, left + horizon, right + horizon),
    if data.lab.logo {
      let logo = image("logo.png", height: 15mm)
      context pad(right: 10pt, if measure(logo).width > 50mm { image("logo.png", width: 50mm) } else { logo })
    },
    text(size: 13pt, weight: "bold", fill: accent, data.lab.name),
    pad(left: 12pt, context {
      let address = small(data.lab.address)
      block(width: calc.min(measure(address).width + 1pt, 70mm), address)
    }),
  )
}

#let title-line = block(
  width: 100%,
  stroke: (top: if letterhead != none { 1.2pt + accent }),
  inset: (top: if letterhead != none { 10pt } else { 0pt }),
  grid(
    columns: (1fr, auto),
    gutter: 8pt,
    align: horizon,
    text(size: 17pt, weight: "bold", head.title),
    {
      let color = if head.is_draft or head.amended != () { amber } else { accent }
      box(stroke: 0.8pt + color, inset: (x: 6pt, y: 4pt), radius: 2pt, text(
        size: 8pt, weight: "bold", fill: color, tracking: 0.6pt, upper(head.status),
      ))
    },
  ),
)

#let particulars = block(width: 100%, stroke: (y: hairline), inset: (y: 7pt), {
  let patient = head.patient.enumerate().map(((row, (name, value))) => (name, if row == 0 { strong(value) } else { value }))
  let sides = given(patient + head.others, head.specimen)
  grid(columns: (1fr, 1fr), gutter: 8mm, ..sides.map(entries))
})

#let notice(lines) = block(
  width: 100%, fill: rgb("#fff6dd"), stroke: (left: 2pt + rgb("#c98a00")), inset: (x: 9pt, y: 6pt),
  text(size: 9.5pt, lines.map(par).join()),
)

#let conclusion = block(
  width: 100%, fill: rgb("#f0f4f8"), stroke: (left: 2pt + accent), inset: (x: 9pt, y: 9pt),
  stack(spacing: 7pt, ..given(
    label(head.label),
    text(size: 14pt, weight: "bold", fill: accent, head.headline),
    if head.emphasis != "" { strong(head.emphasis) },
    head.subline,
    if head.answers != () or head.comment != none { pad(top: 3pt, entries(given(..head.answers, head.comment))) },
  )),
)

#let cautions = if given(..head.cautions, data.unprintable) != () { notice(given(..head.cautions, data.unprintable)) }

#let top-part = stack(spacing: 10pt, ..given(
  letterhead,
  title-line,
  particulars,
  if head.amended != () { notice((strong(head.amended.first()), head.amended.slice(1).join(" "))) },
  ..if head.cautions_first { (cautions, conclusion) } else { (conclusion, cautions) },
  if head.scope != () { text(size: 9.5pt, head.scope.join(" ")) },
))

#let signature = stack(
  spacing: 8pt,
  grid(
    columns: if head.is_draft { (2fr, 2fr, 1fr) } else { (1fr, auto, auto) },
    gutter: if head.is_draft { 6mm } else { 10mm },
    ..head.signature.enumerate().map(((column, (name, value))) => if head.is_draft {
      pad(top: 11mm, block(width: 100%, stroke: (top: 0.5pt + ink), inset: (top: 3pt), small(name)))
    } else {
      pad(top: 6mm, stack(spacing: 5pt, label(name), if column == 0 { text(size: 11.5pt, weight: "bold", value) } else { value }))
    }),
  ),
  small(head.disclaimer),
)

// The signature always stands on the first page. A block that finds no room there opens the appendix.
#context {
  let height-of(body) = measure(body, width: width).height
  let room = height - height-of(signature) - height-of(top-part) - 2pt
  let opening = top-part
  if room < 0pt {
    let share = (height-of(top-part) + room) / height-of(top-part)
    opening = scale(share * 100%, reflow: true, block(width: width, top-part))
  }
  let fits(tallest) = first_page.map(part => height-of(laid-out(part, tallest: tallest)) + gap).sum(default: 0pt) <= room
  let tallest = picture-heights.find(fits)
  if tallest == none { tallest = picture-heights.last() }
  let (here, later) = ((), ())
  for part in first_page.map(laid-out.with(tallest: tallest)) {
    let needed = height-of(part) + gap
    if needed <= room {
      room -= needed
      here.push(part)
    } else {
      later.push(part)
    }
  }
  block(width: 100%, height: height, breakable: false, {
    block(below: 0pt, opening)
    here.join()
    place(bottom, signature)
  })

  pagebreak()
  block(width: 100%, stroke: (bottom: 1.2pt + accent), inset: (bottom: 6pt), {
    text(size: 13pt, weight: "bold", appendix_title) + h(1fr) + small(head.title)
  })
  later.join()
}
#appendix.map(laid-out).join()
