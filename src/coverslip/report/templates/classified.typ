#import "case.typ": *
#show: case

#let judged(field) = block(breakable: false, above: 9pt)[
  #swatch(field)#strong(field.label)#if field.chances != "" [ · #field.chances] \
  #small[Field #field.number: #field.name#if field.notes != "" [ · #field.notes]]
  #v(-7pt)
  #grid(
    columns: (1fr,) * 3,
    gutter: 3pt,
    ..("field", ..field.maps).map(kind => stack(
      spacing: 3pt,
      box(image(kind + "-" + str(field.number) + ".jpg", height: 42mm, width: 100%, fit: "contain")),
      align(center, text(size: 7pt, fill: soft, (field: "", evidence: field.map, region: "Bright: the region of interest").at(kind))),
    )),
  )
]
#let shown(from, to) = data.fields.slice(calc.min(from, data.fields.len()), calc.min(to, data.fields.len()))

= Fields in each class
#count-table("Class", data.classes)
#if data.fields.len() > 0 [
  = Fields
  #small[#data.order A map is coarse. It shows what the model went by, and is no outline of a lesion.]
  #shown(0, 1).map(judged).join()
]
#signature

#pagebreak()
#unjudged
#shown(1, data.pictured).map(judged).join()
#if data.fields.len() > data.pictured [
  = The other fields
  #small[The file report.html has their pictures.]
  #set text(size: 8.5pt)
  #table(
    columns: (1fr, auto, auto),
    ..shown(data.pictured, data.fields.len()).map(f => ([#f.number: #f.name], f.label, f.chances)).flatten(),
  )
]
#fields
#parbreak()
