// Everything comes in as JSON strings, which Typst never reads as markup.
#let doc = json(bytes(sys.inputs.document))
#let (blue, amber, grey) = (rgb("#0072B2"), rgb("#E69F00"), rgb("#565B66"))
#let margin = (x: 17mm, y: 17mm)
#let room = (width: 210mm - 2 * margin.x, height: 297mm - 2 * margin.y)

#set document(title: doc.name)
#set text(font: "DejaVu Sans", size: 8.5pt, lang: "en")
#set par(spacing: 0.95em)
#set page(paper: "a4", margin: margin, footer: context text(7pt, grey)[
  #doc.footer #h(1fr) #counter(page).display("1 of 1", both: true)
])
#show heading.where(level: 1): it => block(above: 1.6em, below: 0.9em, sticky: true, width: 100%,
  stroke: (bottom: 1pt + blue), inset: (bottom: 4pt), text(13pt, it.body))
#show heading.where(level: 2): set text(10pt)

// Typst would let a long word run over its column or the page.
#let breaking(longest, body) = {
  show regex("\\S{" + str(longest + 1) + ",}"): it => it.text.clusters().chunks(6).map(array.join).join(box())
  body
}
#show: breaking.with(doc.longest_word)

// No type is under 7 pt. A page is tightened by its spacing, and by bringing larger type down to that.
#let usual = (body: 8.5pt, table: 7.5pt, leading: 0.65em, spacing: 0.95em, gap: 1.3em, cell: 2.8pt, squat: false)
#let tighter = (
  (body: 8pt, table: 7.5pt, leading: 0.55em, spacing: 0.8em, gap: 1.1em, cell: 2.3pt, squat: false),
  (body: 7.5pt, table: 7pt, leading: 0.5em, spacing: 0.7em, gap: 1em, cell: 2pt, squat: true),
  (body: 7pt, table: 7pt, leading: 0.42em, spacing: 0.6em, gap: 0.85em, cell: 1.6pt, squat: true),
)

#let small(body) = text(7.2pt, grey, body)
#let titled(body, look) = block(above: look.gap, below: 0.6em, sticky: true, strong(body))
#let tinted(colour, body) = block(width: 100%, inset: 0.7em, fill: colour.lighten(87%), stroke: (left: 2.5pt + colour), body)

#let listing(it, look) = block(breakable: not it.is_short, above: look.gap, {
  titled(it.title, look)
  set text(if it.columns.len() > 5 { 7pt } else { look.table })
  table(
    columns: it.columns.len(),
    align: (x, y) => (if it.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
    inset: (x, y) => (left: doc.padding * 1pt, right: (doc.padding + if it.numeric.at(x) { doc.after_numbers } else { 0 } + if it.columns.len() <= 5 { 6 } else { 0 }) * 1pt, y: look.cell),
    stroke: (x, y) => (bottom: if y == 0 { 0.8pt + grey } else { 0.3pt + luma(205) }),
    table.header(..it.columns.map(strong)),
    ..it.rows.zip(it.may_split).map(((cells, splits)) => cells.map(cell => if cell == "On" {
      table.cell(breakable: splits, fill: rgb("#F8E5D6"), strong(cell))
    } else { table.cell(breakable: splits, cell) })).flatten(),
  )
  if it.note != "" { block(above: 0.6em, small(it.note)) }
})

// A chart is drawn at the size at which it is printed.
#let chart(it, look) = block(breakable: false, above: look.gap, {
  titled(it.title, look)
  image(bytes(if look.squat { it.squat } else { it.svg }), format: "svg", alt: it.title, width: 100%)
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

#let risk-chart(it, look) = {
  let dense = it.width > 6
  let cell(c) = if "text" in c {
    grid.cell(x: c.x, y: c.y, colspan: c.columns, rowspan: c.rows,
      fill: if c.text == "" { none } else if c.is_on { rgb("#454B57") } else { luma(228) },
      text(8pt, if c.is_on { white } else { black }, strong(breaking(12, c.text))))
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
  let picture = block(breakable: false, {
    block(below: 0.6em, strong(it.title))
    grid(columns: (auto,) * side + (1fr,) * (it.width - side), gutter: 2.5pt, inset: (x: 2pt, y: look.cell + 1.2pt), align: center + horizon, ..it.lines.flatten().map(cell))
    block(above: 0.6em, grid(columns: (1fr,) * it.legend.len(), gutter: 2.5pt, inset: 3pt, align: center, ..it.legend.map(((shade, words)) => {
      let (fill, ink) = it.shades.at(shade).map(rgb)
      grid.cell(fill: fill, text(7.5pt, ink, words))
    })))
    block(above: 0.6em, text(7.5pt, it.notes.join(" ")))
  })
  let whole = if dense or it.checklists.len() == 0 {
    grid(columns: (1fr,) * 3, gutter: 5pt, ..it.checklists.map(checklist))
    picture
  } else {
    grid(columns: (5fr, 9fr), gutter: 10pt, stack(spacing: 4pt, ..it.checklists.map(checklist)), picture)
  }
  context block(breakable: measure(whole, width: room.width).height > room.height, above: look.gap, whole)
}

#let row(blocks, look) = {
  let it = blocks.first()
  if it.kind == "Heading" { heading(level: 2, it.text) }
  else if it.kind == "Listing" { listing(it, look) }
  else if it.kind == "Grid" { risk-chart(it, look) }
  else if it.kind == "Chart" { if it.wide { chart(it, look) } else { block(above: look.gap, grid(columns: (1fr, 1fr), gutter: 10pt, ..blocks.map(each => chart(each, look)))) } }
  else if it.tone == "warning" { tinted(amber, it.items.map(item => par[*Warning.* #item]).join()) }
  else if it.kind == "Items" { list(..it.items) }
  else if it.tone == "lead" { block(sticky: it.text.len() < 600, text(look.body + 1.5pt, strong(it.text))) }
  else if it.tone == "title" { titled(it.text, look) }
  else if it.tone == "note" { tinted(blue, strong(it.text)) }
  else if it.tone == "small" { block(sticky: it.text.len() < 600, small(it.text)) }
  else { block(sticky: it.text.len() < 200, par(it.text)) }
}

#let section(it, look) = {
  if it.title != "" { heading(it.title) }
  it.rows.map(blocks => row(blocks, look)).join()
}

#let front(look) = {
  set text(look.body)
  set par(leading: look.leading, spacing: look.spacing)
  block(text(look.body * 16 / 8.5, strong(doc.title)))
  block(small(doc.subtitle))
  section(doc.sections.first(), look)
}

// The front is tightened if that lets it stand alone on one page, and otherwise flows on. A card
// with a small risk chart is enlarged.
#context {
  let fits(look, factor) = measure(block(width: room.width / factor, front(look))).height * factor < room.height - 1mm
  let kinds = doc.sections.first().rows.map(row => row.first())
  let is-card = doc.sections.len() == 1 and kinds.any(it => it.kind == "Grid" and it.width <= 6)
  // Tables and charts are fitted to the page's own width.
  let may-grow = is-card and kinds.all(it => it.kind not in ("Listing", "Chart"))
  let factor = if may-grow { (1.2, 1.1).find(factor => fits(usual, factor)) }
  if factor != none {
    place(scale(factor * 100%, origin: top + left, block(width: room.width / factor, height: room.height / factor, front(usual))))
  } else {
    let look = (usual, ..tighter).find(look => fits(look, 1))
    front(if look == none { usual } else { look })
  }
}
#for it in doc.sections.slice(1) {
  if it.new_page { pagebreak(weak: true) }
  section(it, usual)
}
