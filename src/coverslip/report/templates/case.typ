// What every case's PDF has.
#let data = json("data.json")
#let soft = rgb("#596574")
#let accent = rgb("#4b2c85")
#let rule = 0.4pt + rgb("#c9ced6")
#let small(body) = text(size: 8.5pt, fill: soft, body)
#let swatch(row) = box(square(size: 6pt, fill: rgb(row.color))) + h(4pt)
#let marked(row, body) = if row.assessed { body } else { text(fill: soft, body) }

#let case(body) = {
  // A long identifier or file name may break anywhere, rather than run off the page.
  show regex("[^\s]{40}"): it => it + sym.zws
  set document(title: data.title + ": " + data.case)
  set text(size: 10pt, font: "Libertinus Serif", number-width: "tabular")
  set page(
    paper: "a4",
    margin: (x: 18mm, top: 16mm, bottom: 20mm),
    footer: context small(grid(
      columns: (1fr, auto),
      gutter: 8pt,
      [#data.identity · #data.title · #data.status],
      [Page #counter(page).display("1 of 1", both: true)],
    )),
  )
  set table(stroke: (_, y) => (bottom: rule), inset: (x: 4pt, y: 3.6pt))
  show heading: set text(size: 11pt)
  show heading: set block(above: 13pt, below: 5pt)

  block(below: 8pt, text(size: 17pt, weight: "bold", data.title))
  grid(
    columns: (auto, 1fr, auto, 1fr),
    column-gutter: 8pt,
    row-gutter: 5pt,
    ..(("Case", data.case), ..data.facts).map(((name, value)) => (text(fill: soft, name), value)).flatten(),
  )
  for caution in data.cautions {
    block(width: 100%, fill: rgb("#fff4d6"), inset: 6pt, spacing: 6pt, caution)
  }
  block(width: 100%, stroke: (left: 2.5pt + accent), fill: rgb("#f5f2fa"), inset: 9pt, {
    text(size: 13.5pt, weight: "bold", fill: accent, data.headline)
    if data.emphasis != "" { linebreak() + strong(data.emphasis) }
    for line in (data.subline, data.statements.join(" ")).filter(line => line not in ("", none)) { linebreak() + line }
  })
  if "heat" in data {
    let picture(file) = image(file, width: 100%, height: 48mm, fit: "contain")
    block(breakable: false, grid(columns: (1fr, 1fr), gutter: 4pt, picture("heat.jpg"), picture("overview.jpg")) + v(-6pt) + small(data.heat + " " + data.slide))
  }
  body
  small(data.model)
}

#let count-table(kind, rows, bars: true) = table(
  columns: if bars { (1fr, 25mm, 22mm, 28mm, 38mm) } else { (1fr, auto, auto, auto, 0mm) },
  align: (left, right, right, left, horizon),
  table.header(
    small(kind), small[Count], table.cell(colspan: 3, align: left, if bars { h(8mm) + small(data.share_heading) } else { small[Share (95% interval)] }),
  ),
  ..rows.map(row => (
    swatch(row) + marked(row, row.name),
    marked(row, if row.assessed { strong(row.count) } else { row.count }),
    if row.assessed {
      (row.percent, small(row.interval), if bars { rect(width: row.bar * 1%, height: 4pt, fill: rgb(row.color)) })
    } else {
      table.cell(colspan: 3, align: left, h(if bars { 22mm } else { 0mm }) + small(row.interval))
    },
  )).flatten(),
)

#let signature = [
  #small(data.notes.join(" "))
  #v(1fr)
  #if data.review != none [
    #heading(data.status)
    #if data.review.comment != "" { par(data.review.comment) }
    #small[#data.review.thoroughness #if type(data.review.confirmed) == str { data.review.confirmed } #data.review.changes.join("; ")]

    #small(data.review.scope)
    #if data.review.agreement.len() > 0 { table(
      columns: (1fr, auto, auto, auto, auto),
      align: (left, right, right, right, right),
      table.header(..data.review.headings.map(small)),
      ..data.review.agreement.flatten(),
    ) }
    #data.disclaimer
  ] else { block(breakable: false)[
    #data.disclaimer This report is a draft until it is signed.
    #v(9mm)
    #grid(
      columns: (2fr, 2fr, 1fr),
      gutter: 6mm,
      ..("Checked by", "Signature", "Date").map(name => block(width: 100%, stroke: (top: 0.5pt), inset: (top: 3pt), small(name))),
    )
  ] }
]

#let unjudged = if data.excluded.len() > 0 [
  = Fields that were not counted
  #grid(
    columns: (1fr,) * 3,
    gutter: 4pt,
    ..data.excluded.map(field => block(breakable: false)[
      #image("field-" + str(field.number) + ".jpg", height: 42mm, width: 100%, fit: "contain")
      #v(-8pt)
      #small[Field #field.number: #field.name. #field.reason]
    ]),
  )
]

#let fields = [
  #if data.left_out.len() > 0 [
    = Fields left out
    #text(size: 8pt, data.left_out.join(linebreak()))
  ]
  = Fields counted
  #text(size: 7pt, fill: soft, par(leading: 3pt, data.counted.join(" · ")))
]
