#import "case.typ": *
#show: case

#let class-of(object) = data.classes.find(row => row.name == object.name)
// `ring` is in shares of the picture.
#let traced(object, width, height) = if object.ring.len() > 0 {
  let points = object.ring.map(((x, y)) => (x * width, y * height))
  place(top + left, polygon(stroke: 0.8pt + rgb(class-of(object).color), ..points))
}
#let pictures(cells, across, caption) = grid(
  columns: (1fr,) * across,
  gutter: 3pt,
  ..cells.map(cell => block(breakable: false, stack(
    spacing: 3pt,
    layout(size => box(width: size.width, height: size.width, image(cell.file, width: 100%) + traced(cell, size.width, size.width))),
    par(leading: 2.5pt, caption(cell)),
  ))),
)
#let ranking(cells) = pictures(cells, 6, cell => {
  text(size: 8.5pt, swatch(class-of(cell)) + strong(cell.name) + " " + cell.score) + linebreak()
  text(size: 7.5pt, fill: soft)[field #cell.field · #cell.center]
})

#let first = if "heat" in data { 6 } else { 12 }  // that fit on the first page
#if data.ranked.len() > 0 [
  = The most suspicious cells
  #small[Worst group first, each with its chance of being abnormal, its field and its centre X, Y. A star marks one that is not flagged, or lies in a field that was not counted.]
  #v(-6pt)
  #ranking(data.ranked.slice(0, calc.min(first, data.ranked.len())))
]
#if data.groups.len() > 0 {
  grid(
    columns: (1fr, 1fr),
    gutter: 6mm,
    heading[Counts] + count-table("Type", data.classes, bars: false),
    heading[Groups] + count-table("Group", data.groups, bars: false) + small(data.share_heading + "."),
  )
} else [
  = Counts
  #count-table("Type", data.classes)
]
#if data.sizes.len() > 0 [
  = Sizes
  #table(columns: (45mm, 1fr), ..data.sizes.map(((name, value)) => (name, strong(value))).flatten())
]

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
#signature

#pagebreak()
#unjudged
#if data.ranked.len() > first [
  = The next most suspicious
  #ranking(data.ranked.slice(first))
]
#if data.flagged.len() > 0 [
  = Flagged cells
  #set text(size: 8.5pt)
  #table(
    columns: (auto, auto, auto, 1fr, 14mm, 14mm, auto),
    align: (right, left, right, left, right, right, right),
    inset: (x: 4pt, y: 2.4pt),
    table.header(..("", "Type", "Chance", "Field", "X", "Y", "").map(small)),
    ..data.flagged.enumerate(start: 1).map(((rank, row)) => (str(rank), row)).flatten(),
  )
  #if data.unlisted > 0 { small[And #data.unlisted more, listed in flagged.csv.] }
]
#if data.gallery.len() > 0 [
  = A selection of the #if data.sizes.len() > 0 [findings] else [cells]
  #small[From the surest to the least sure of each type, with score and field. A star marks one that is under the threshold. #if "heat" in data [These are among the surest on the slide, and findings.csv lists them all.] else [The file report.html shows them all.]]
]
#for row in data.classes.filter(row => row.name in data.gallery) {
  block(breakable: false, above: 8pt)[
    #swatch(row)#strong(row.name) #h(4pt) #small(if row.assessed { row.count } else { row.count + ": " + row.interval })
    #v(-7pt)
    #pictures(data.gallery.at(row.name), 9, cell => text(size: 6.5pt, fill: soft)[
      #cell.score · field #cell.field#if cell.size != "" { linebreak() + cell.size }
    ])
  ]
}

#let example = if data.example != none { block(breakable: false, {
  heading(data.example.title)
  let height = calc.min(70mm, 88mm / data.example.aspect)
  let width = height * data.example.aspect
  box(width: width, height: height, {
    image("field.jpg", width: width, height: height, fit: "stretch")
    for object in data.example.objects {
      traced(object, width, height)
      let (x, y) = object.ring.first()
      if data.classes.len() > 1 {
        place(top + left, dx: x * width, dy: y * height, box(fill: white, inset: 1pt, text(size: 6pt, class-of(object).tag)))
      }
    }
  })
}) }

#v(6pt)
#if example != none and (data.counted + data.left_out).join().len() < 2400 {
  block(breakable: false, grid(columns: (88mm, 1fr), gutter: 5mm, example, fields))
} else {
  example + fields
}
