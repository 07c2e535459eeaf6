#let data = json("data.json")
#let soft = rgb("#596574")
#let accent = rgb("#4b2c85")
#let rule = 0.4pt + rgb("#c9ced6")
#let small(body) = text(size: 8.5pt, fill: soft, body)
#let swatch(row) = box(square(size: 6pt, fill: rgb(row.color))) + h(4pt)
#let marked(row, body) = if row.assessed { body } else { text(fill: soft, body) }
// A long identifier or file name may break anywhere, rather than run off the page.
#show regex("[^\s]{40}"): it => it + sym.zws

#set document(title: data.title + ": " + data.case)
#set text(size: 10pt, font: "Libertinus Serif", number-width: "tabular")
#set page(
  paper: "a4",
  margin: (x: 18mm, top: 16mm, bottom: 20mm),
  footer: context small(grid(
    columns: (1fr, auto),
    gutter: 8pt,
    [#data.identity · #data.title · Draft, not signed],
    [Page #counter(page).display("1 of 1", both: true)],
  )),
)
#set table(stroke: (_, y) => (bottom: rule), inset: (x: 4pt, y: 3.6pt))
#show heading: set text(size: 11pt)
#show heading: set block(above: 13pt, below: 5pt)

#text(size: 17pt, weight: "bold", data.title)
#v(-6pt)
#grid(
  columns: (auto, 1fr, auto, 1fr),
  column-gutter: 8pt,
  row-gutter: 5pt,
  ..(("Case", data.case), ..data.facts).map(((name, value)) => (text(fill: soft, name), value)).flatten(),
)
#for caution in data.cautions {
  block(width: 100%, fill: rgb("#fff4d6"), inset: 6pt, spacing: 6pt, caution)
}
#block(width: 100%, stroke: (left: 2.5pt + accent), fill: rgb("#f5f2fa"), inset: 9pt)[
  #text(size: 13.5pt, weight: "bold", fill: accent, data.headline) \
  #if data.grades_line != "" [#strong(data.grades_line) #linebreak()]#data.subline
]

= Counts
#table(
  columns: (1fr, 25mm, 22mm, 28mm, 38mm),
  align: (left, right, right, left, horizon),
  table.header(small[Type], small[Count], table.cell(colspan: 3, align: left, h(8mm) + small(data.share_heading))),
  ..data.classes.map(row => (
    swatch(row) + marked(row, row.name),
    marked(row, if row.assessed { strong(row.count) } else { row.count }),
    row.percent,
    if row.assessed {
      (small(row.interval), rect(width: row.bar * 1%, height: 4pt, fill: rgb(row.color)))
    } else {
      table.cell(colspan: 2, small(row.interval))
    },
  )).flatten(),
)

#grid(
  columns: (1fr, 1fr),
  gutter: 8mm,
  if data.grades_title != "" [
    #heading(data.grades_title)
    #if data.grades.len() > 0 {
      table(
        columns: (1fr, auto, auto),
        align: (left, right, right),
        table.header(small[Cells], small(data.grades_heading), small[Grade]),
        ..data.grades.map(row => (
          marked(row, row.name), row.count, marked(row, if row.assessed { strong(row.grade) } else { row.grade }),
        )).flatten(),
      )
    }
    #small(data.grades_note)
  ],
  if data.patterns.len() > 0 [
    = Patterns
    #table(
      columns: (1fr, auto),
      align: (left, right),
      ..data.patterns.map(row => (
        marked(row, row.name) + linebreak() + small(row.rule),
        marked(row, if row.found { strong(row.status) } else { row.status }),
      )).flatten(),
    )
  ],
)
#small(data.notes.join(" "))

#v(1fr)
#block(breakable: false)[
  #data.disclaimer This report is a draft until it is signed.
  #v(9mm)
  #grid(
    columns: (2fr, 2fr, 1fr),
    gutter: 6mm,
    ..("Checked by", "Signature", "Date").map(name => block(width: 100%, stroke: (top: 0.5pt), inset: (top: 3pt), small(name))),
  )
]

#pagebreak()
#if data.gallery.len() > 0 [
  = A selection of the cells
  #small[From the surest to the least sure of each type, with score and field. A star marks one that is under the threshold. The file report.html shows them all.]
]
#for row in data.classes.filter(row => row.name in data.gallery) {
  block(breakable: false, above: 8pt)[
    #swatch(row)#strong(row.name) #h(4pt) #small(if row.assessed { row.count } else { row.count + ": " + row.interval })
    #v(-7pt)
    #grid(
      columns: (1fr,) * 9,
      gutter: 3pt,
      ..data.gallery.at(row.name).map(cell => stack(
        spacing: 2pt, image(cell.file, width: 100%), text(size: 6.5pt, fill: soft, cell.caption),
      )),
    )
  ]
}

#let example = if data.example != none { block(breakable: false, {
  heading(data.example.title)
  let height = calc.min(70mm, 88mm / data.example.aspect)
  let width = height * data.example.aspect
  box(width: width, height: height, {
    image("field.jpg", width: width, height: height, fit: "stretch")
    for found in data.example.boxes {
      let row = data.classes.find(row => row.name == found.name)
      let (x0, y0, x1, y1) = found.box
      place(top + left, dx: x0 * width, dy: y0 * height, {
        place(rect(width: (x1 - x0) * width, height: (y1 - y0) * height, stroke: 0.9pt + rgb(row.color)))
        box(fill: white, inset: 1pt, text(size: 6pt, row.tag))
      })
    }
  })
}) }

#let fields = [
  #if data.left_out.len() > 0 [
    = Fields left out
    #text(size: 8pt, data.left_out.join(linebreak()))
  ]
  = Fields counted
  #text(size: 7pt, fill: soft, par(leading: 3pt, data.counted.join(" · ")))
]
#v(6pt)
#if (data.counted + data.left_out).join().len() < 2400 {
  block(breakable: false, grid(columns: (88mm, 1fr), gutter: 5mm, example, fields))
} else {
  example + fields
}
#small(data.model)
