// Everything comes in as JSON strings, which Typst never reads as markup.
#let doc = json(bytes(sys.inputs.document))
#let (blue, amber, grey) = (rgb("#0072B2"), rgb("#E69F00"), rgb("#565B66"))
#let margin = (x: 17mm, y: 17mm)
#let room = (width: 210mm - 2 * margin.x, height: 297mm - 2 * margin.y)

#set document(title: doc.title)
#set text(font: "DejaVu Sans", size: 8.5pt, lang: "en")
#set par(spacing: 0.95em)
#set page(paper: "a4", margin: margin, footer: context text(7pt, grey)[
  #doc.footer #h(1fr) #counter(page).display("1 of 1", both: true)
])
#show heading.where(level: 1): it => block(above: 1.6em, below: 0.9em, sticky: true, width: 100%,
  stroke: (bottom: 1pt + blue), inset: (bottom: 4pt), text(13pt, it.body))
#show heading.where(level: 2): set text(10pt)

#let small(body) = text(7.2pt, grey, body)
#let titled(body) = block(above: 1.3em, below: 0.6em, sticky: true, strong(body))
#let tinted(colour, body) = block(width: 100%, inset: 6pt, fill: colour.lighten(87%), stroke: (left: 2.5pt + colour), body)

#let listing(it) = {
  titled(it.title)
  set text(if it.columns.len() > 10 { 6.2pt } else if it.columns.len() > 6 { 6.8pt } else { 7.4pt })
  table(
    columns: it.widths.map(width => if width == none { auto } else { width * 1fr }),
    align: (x, y) => (if it.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
    inset: (x, y) => (left: 3pt, right: if it.numeric.at(x) { 7pt } else { 3pt }, y: 2.8pt),
    stroke: (x, y) => (bottom: if y == 0 { 0.8pt + grey } else { 0.3pt + luma(205) }),
    table.header(..it.columns.map(strong)),
    ..it.rows.flatten().map(cell => if cell == "On" { table.cell(fill: rgb("#F8E5D6"), strong(cell)) } else { cell }),
  )
  if it.note != "" { block(above: 0.6em, small(it.note)) }
}

#let chart(it) = block(breakable: false, {
  titled(it.title)
  image(bytes(it.svg), format: "svg", alt: it.title, ..if it.tall { (height: 0.85 * room.height) } else { (width: 100%) })
  block(above: 0.3em, small(it.caption))
})

#let checklist(it) = block(width: 100%, inset: 5pt, radius: 3pt, stroke: 0.5pt + grey, breakable: false, {
  set par(spacing: 0.55em, leading: 0.45em)
  par(strong(it.title) + if it.state != "" [ · #it.state])
  par(it.lead)
  for item in it.items {
    pad(left: item.depth * 1.1em, if item.is_heading { emph(item.text) } else {
      grid(columns: (1.3em, 1fr), if item.is_ticked [☑] else [☐], item.text)
    })
  }
})

#let stripes(fill) = gradient.linear(fill, color.mix((fill, 85%), (black, 15%), space: rgb), color.mix((fill, 35%), (white, 65%), space: rgb), angle: 45deg, space: rgb).sharp(3).repeat(9)

#let risk-chart(it) = {
  let dense = it.width > 6
  let cell(c) = if "text" in c {
    grid.cell(x: c.x, y: c.y, colspan: c.columns, rowspan: c.rows,
      fill: if c.text == "" { none } else if c.is_on { rgb("#454B57") } else { luma(228) },
      text(8pt, if c.is_on { white } else { black }, strong(c.text)))
  } else if c.risk == "" { grid.cell(x: c.x, y: c.y, [–]) } else {
    let (fill, ink) = it.shades.at(c.shade).map(rgb)
    grid.cell(x: c.x, y: c.y, fill: if c.is_thin { stripes(fill) } else { fill }, stroke: if c.reaches_threshold { 1pt + black }, box(fill: fill, outset: (x: 3pt, y: 1.5pt), {
      set text(ink)
      set par(leading: 0.4em)
      if c.reaches_threshold { text(7.5pt)[▲] }
      text(if dense { 10pt } else { 13pt }, if c.is_thin { emph(c.risk) } else { strong(c.risk) })
      for detail in c.details { linebreak(); text(7.5pt, detail) }
    }))
  }
  let side = it.lines.last().find(c => "risk" in c).x
  let picture = {
    block(below: 0.6em, strong(it.title))
    grid(columns: (auto,) * side + (1fr,) * (it.width - side), gutter: 2.5pt, inset: (x: 2pt, y: 4pt), align: center + horizon, ..it.lines.flatten().map(cell))
    block(above: 0.6em, grid(columns: (1fr,) * it.legend.len(), gutter: 2.5pt, inset: 3pt, align: center, ..it.legend.map(((shade, words)) => {
      let (fill, ink) = it.shades.at(shade).map(rgb)
      grid.cell(fill: fill, text(7.5pt, ink, words))
    })))
    block(above: 0.6em, text(7.5pt, it.notes.join(" ")))
  }
  block(breakable: false, above: 1.3em, if dense {
    grid(columns: (1fr,) * 3, gutter: 5pt, ..it.checklists.map(checklist))
    picture
  } else {
    grid(columns: (5fr, 9fr), gutter: 10pt, stack(spacing: 4pt, ..it.checklists.map(checklist)), picture)
  })
}

#let row(blocks) = {
  let it = blocks.first()
  if it.kind == "Heading" { heading(level: 2, it.text) }
  else if it.kind == "Listing" { if it.rows.len() <= 20 { block(breakable: false, above: 1.3em, listing(it)) } else { listing(it) } }
  else if it.kind == "Grid" { risk-chart(it) }
  else if it.kind == "Chart" { if it.wide { chart(it) } else { block(above: 1.3em, grid(columns: (1fr, 1fr), gutter: 10pt, ..blocks.map(chart))) } }
  else if it.tone == "warning" { tinted(amber, it.items.map(item => par[*Warning.* #item]).join()) }
  else if it.kind == "Items" { list(..it.items) }
  else if it.tone == "lead" { block(sticky: true, text(10pt, strong(it.text))) }
  else if it.tone == "note" { tinted(blue, strong(it.text)) }
  else if it.tone == "small" { block(sticky: true, small(it.text)) }
  else { block(sticky: it.text.len() < 200, par(it.text)) }
}

// The front is shrunk, if need be, to stand alone on one page. A small risk chart is enlarged.
#let front = {
  block(text(16pt, strong(doc.title)))
  block(small(doc.subtitle))
  doc.sections.first().rows.map(row).join()
}
#context {
  let fits(factor) = measure(block(width: room.width / factor, front)).height * factor < room.height - 2mm
  let is-card = doc.sections.len() == 1 and doc.sections.first().rows.any(row => row.first().kind == "Grid" and row.first().width <= 6)
  let factor = (..if is-card { (1.2, 1.1) }, 1, 0.94, 0.88, 0.82, 0.76, 0.7, 0.62, 0.55).find(fits)
  if factor in (1, none) { front } else {
    place(scale(factor * 100%, origin: top + left, block(width: room.width / factor, height: room.height / factor, front)))
  }
}
#for section in doc.sections.slice(1) {
  if section.new_page { pagebreak() }
  heading(section.title)
  section.rows.map(row).join()
}
