// Draws the tree of crucible_core/evidence/report/document.py. Nothing in it is evaluated.
#let report = json(bytes(sys.inputs.report))

#let ink = rgb("#18222D")
#let muted = rgb("#566372")
#let hairline = 0.4pt + rgb("#D3D9E0")
#let accent = rgb("#1C6479")
#let good = rgb("#19683F")
#let bad = rgb("#A5281F")
#let doubt = rgb("#855A00")
#let outcome-colours = (certified: good, halted: bad, inconclusive: doubt, stopped: muted)

#let styles = (
  plain: body => body,
  strong: text.with(weight: 600),
  code: text.with(font: ("IBM Plex Mono", "IBM Plex Sans"), size: 0.92em),
  cite: text.with(fill: muted, size: 7.5pt),
  good: text.with(weight: 600, fill: good),
  bad: text.with(weight: 600, fill: bad),
  doubt: text.with(weight: 600, fill: doubt),
)

#let words(spans) = for (style, pieces) in spans {
  let body = styles.at(style)([#pieces.join(h(0pt))])
  if style == "cite" { box(body) } else { body }
}

#let banner(it) = {
  let colour = outcome-colours.at(it.outcome)
  block(
    width: 100%, fill: colour.lighten(93%), stroke: (left: 3pt + colour), inset: (x: 13pt, y: 12pt),
    {
      block(below: 9pt, text(17pt, weight: 600, fill: colour, tracking: 0.4pt, upper(it.outcome)))
      text(10pt, words(it.text))
    },
  )
}

#let fields(it) = block(breakable: not it.short, {
  set text(9pt)
  grid(
    columns: (94pt, 1fr),
    inset: (y: 3.6pt),
    ..it.rows.map(((name, value)) => (text(fill: muted, words(name)), words(value))).flatten(),
  )
})

#let data-table(it) = block(breakable: not it.short, above: 13pt, {
  set text(8.5pt)
  if it.caption != none { block(sticky: true, below: 6pt, text(9pt, words(it.caption))) }
  table(
    columns: it.columns.map(column => column.width * 1fr),
    align: it.columns.map(column => if column.align == "right" { right } else { left }),
    inset: (x: 5pt, y: 5pt),
    stroke: (_, y) => (bottom: if y == 0 { 0.6pt + muted } else { hairline }),
    fill: (_, y) => if y == 0 { rgb("#F0F3F6") },
    table.header(..it.columns.map(column => text(8pt, weight: 600, fill: muted, column.title))),
    ..it.rows.map(row => row.map(words)).sum(default: ()),
  )
})

#let chart(it) = block(breakable: false, width: 100%, sticky: true, {
  set text(7.5pt, fill: muted)
  let (gutter, width) = (26pt, 440pt)
  let recall = it.quick + it.full
  let last = calc.max(1, ..(recall + it.asr).map(point => point.round))
  let x(round) = gutter + width * (round - 0.5) / last
  let at(dx, dy, anchor, body) = place(
    dx: dx - if anchor == right { 60pt } else { 30pt },
    dy: dy - 2.6pt,
    box(width: 60pt, align(anchor, body)),
  )
  let level(y, stroke) = place(line(start: (gutter, y), length: width, stroke: stroke))
  let dashed = (paint: bad, thickness: 0.9pt, dash: "dashed")
  let dot = circle(radius: 1.5pt, fill: accent)
  let diamond = polygon(fill: ink, (0pt, 3.5pt), (3.5pt, 0pt), (7pt, 3.5pt), (3.5pt, 7pt))
  let key(mark, label) = h(12pt) + box(height: 5.3pt, align(horizon, mark)) + h(4pt) + label

  // `low` and `high` are in hundredths, so that the ticks are exact.
  let panel(title, keys, height, low, high, step, draw) = {
    block(above: 10pt, below: 10pt, text(8.5pt, weight: 600, fill: ink, title) + h(1fr) + keys)
    let y(value) = height * (high - 100 * value) / (high - low)
    block(width: 100%, height: height + 6pt, above: 0pt, below: 0pt, {
      for tick in range(low, high + 1, step: step) {
        level(y(tick / 100), hairline)
        let label = if tick == 100 { "1.00" } else { "0." + str(100 + tick).slice(1) }
        at(gutter - 5pt, y(tick / 100), right, label)
      }
      draw(y)
    })
  }

  if recall != () {
    let lowest = calc.clamp(calc.min(it.red_line, ..recall.map(point => point.low)) - 0.02, 0, 1)
    let step = if lowest > 0.7 { 5 } else if lowest > 0.4 { 10 } else { 20 }
    let keys = {
      if it.quick != () { key(dot, "Quick self-test, with bounds") }
      if it.full != () { key(diamond, "Full self-test") }
      key(line(length: 15pt, stroke: dashed), "Red line " + it.red_line_label)
    }
    panel("Recall", keys, 112pt, calc.floor(100 * lowest / step) * step, 100, step, y => {
      let trace(field) = it.quick.map(point => (x(point.round), y(point.at(field))))
      let whisker(point, stroke) = place(line(
        start: (x(point.round), y(point.low)), end: (x(point.round), y(point.high)), stroke: stroke,
      ))
      if it.quick.len() > 1 {
        place(polygon(fill: accent.transparentize(86%), ..trace("high"), ..trace("low").rev()))
        let (first, ..rest) = trace("value")
        place(curve(stroke: 1pt + accent, curve.move(first), ..rest.map(curve.line)))
      } else {
        for point in it.quick { whisker(point, 0.8pt + accent) }
      }
      level(y(it.red_line), dashed)
      for (dx, dy) in trace("value") { place(dx: dx - 1.5pt, dy: dy - 1.5pt, dot) }
      for point in it.full {
        whisker(point, 0.9pt + ink)
        place(dx: x(point.round) - 3.5pt, dy: y(point.value) - 3.5pt, diamond)
      }
    })
  }
  if it.asr != () {
    let top = calc.clamp(calc.ceil(5 * calc.max(..it.asr.map(point => point.value))), 1, 5) * 20
    let bar = calc.clamp(0.6 * width.pt() / last, 2, 14) * 1pt
    panel("Attack success", none, 48pt, 0, top, calc.quo(top, 2), y => for point in it.asr {
      // A round with no success keeps a sliver, to tell it from one that was not measured.
      let height = calc.max(y(0) - y(point.value), 0.6pt)
      place(
        dx: x(point.round) - bar / 2, dy: y(0) - height,
        rect(width: bar, height: height, fill: rgb("#B98424")),
      )
    })
  }
  let steps = range(16).map(power => (1, 2, 5).map(each => each * calc.pow(10, power))).flatten()
  let step = steps.find(step => last / step <= 12)
  block(width: 100%, height: 8pt, above: 0pt, {
    at(gutter - 3pt, 4pt, right, "Round")
    for round in range(step, last + 1, step: step) { at(x(round), 4pt, center, str(round)) }
  })
})

#let blocks = (
  banner: banner,
  heading: it => heading(level: 2, numbering: none, words(it.text)),
  paragraph: it => par(words(it.text)),
  note: it => block(above: 7pt, text(8pt, fill: muted, words(it.text))),
  bullets: it => list(..it.items.map(words)),
  fields: fields,
  table: data-table,
  chart: chart,
)
#let draw(items) = for item in items { blocks.at(item.kind)(item) }

#set document(title: report.title + ": " + report.name, date: datetime(..report.date))
// With no ligatures, what is searched for or copied is what is shown.
#set text(font: "IBM Plex Sans", fallback: false, size: 9.5pt, fill: ink, lang: "en", ligatures: false)
#set par(leading: 0.62em, spacing: 1.05em)
#set list(marker: text(fill: muted, "•"), spacing: 0.85em, body-indent: 0.7em)
#set heading(numbering: "1")
#show heading.where(level: 1): it => block(above: 22pt, below: 10pt, sticky: true, {
  set text(13pt, weight: 600)
  box(width: 22pt, text(fill: accent, counter(heading).display()))
  it.body
})
#show heading.where(level: 2): it => block(
  above: 15pt, below: 8pt, sticky: true, text(10pt, weight: 600, it.body),
)
#set page(paper: "a4", margin: (x: 64pt, top: 58pt, bottom: 66pt), footer: context {
  set text(7.5pt, fill: muted)
  words(report.footer)
  h(1fr)
  [Page #counter(page).display() of #counter(page).final().first()]
})

#block(below: 11pt, text(8.5pt, weight: 600, fill: accent, tracking: 0.6pt, upper(report.title)))
#block(below: 12pt, text(
  if report.name.len() > 48 { 13pt } else { 22pt }, weight: 600, words(report.subject),
))
#block(below: 10pt, text(8.5pt, fill: muted, words(report.byline)))
#line(length: 100%, stroke: 0.8pt + ink)

#for (number, section) in report.sections.enumerate() {
  if number == 1 { pagebreak(weak: true) }
  heading(section.title)
  draw(section.blocks)
}
#draw(report.endnotes)
