// Lays out the JSON of content.py. Its strings are only ever shown: nothing here may `eval` them.
#let report = json(bytes(sys.inputs.report))

#let (accent, faint, hairline, shade) = (rgb("1f4e8c"), luma(85), 0.5pt + luma(190), luma(244))
#let directions = (ltr: ltr, rtl: rtl)
#let starts = (ltr: left, rtl: right)
#let page-start = starts.at(report.locale.dir)
// Arabic letters reach far above and below the line.
#let line-scale = if report.locale.dir == "rtl" { 1.35 } else { 1 }
#let note-gap = 5.5pt * line-scale

#let other-fonts = json(bytes(sys.inputs.fonts))
// Chinese characters are drawn differently in each of these languages.
#let cjk-font(locale) = {
  let variants = (ja: "JP", ko: "KR", zh: if locale.region == "TW" { "TC" } else { "SC" })
  if locale.lang in variants { "Noto Sans CJK " + variants.at(locale.lang) }
}
// That font is large. In other languages it comes last, so it is loaded only if it is needed.
#let fonts(locale) = {
  let own = cjk-font(locale)
  if own != none { return ((name: "Noto Sans", covers: "latin-in-cjk"), own, ..other-fonts) }
  ("Noto Sans", ..other-fonts, ..(cjk-font(report.locale), "Noto Sans CJK JP").filter(it => it != none))
}

#let styles = (
  strong: strong,
  emphasis: emph,
  strike: strike,
  code: text.with(font: ("DejaVu Sans Mono", ..fonts(report.locale)), size: 0.92em),
  doubt: highlight.with(fill: rgb("ffe9a8"), top-edge: 0.95em, bottom-edge: -0.3em),
  mark: text.with(fill: rgb("a3261c"), weight: "bold", size: 0.85em, lang: "en"),
  // Noto's Arabic draws a letter and its dots apart, which garbles the text that a reader copies or searches.
  arabic: text.with(font: ("Amiri", "Noto Sans Arabic"), size: 1.25em),
)

#let in-locale(line, body) = {
  let locale = line.locale
  set text(size: line.size * 1pt)
  set text(lang: locale.lang, region: locale.region, font: fonts(locale)) if locale != report.locale
  set text(dir: directions.at(locale.dir))
  set par(leading: 1.05em) if locale.dir == "rtl"
  body
}

#let words(line) = for run in line.runs {
  // Without a right-to-left mark, a note's number would join the digits or the Latin word before it.
  if line.locale.dir == "rtl" and type(run) != str and "pieces" not in run { "\u{200f}" }
  if type(run) == str {
    run
  } else if "note" in run {
    // The appendix refers to these numbers, so they are not left to Typst's counter.
    let note = footnote(numbering: (..) => run.note, for it in run.lines { in-locale(it, par(words(it))) })
    // A bookmark has all the text of its heading, except what is in a context.
    if line.kind == "heading" { context note } else { note }
  } else if "endnote" in run {
    link(label("note-" + run.endnote), text(fill: accent, super(run.endnote)))
  } else {
    // A line may break at a sliver of space, which adds no character to the text.
    let body = run.pieces.map(text).join(h(0.001pt))
    for style in run.styles { body = styles.at(style)(body) }
    if run.url == none { body } else { link(run.url, text(fill: accent, body)) }
  }
}

#let note-entry(number, body) = {
  set text(size: 7.5pt)
  set par(leading: 0.6em, spacing: 0.6em * line-scale)
  set align(page-start)
  grid(columns: (22pt, 1fr), text(fill: accent, number), body)
}

#let table-of(it) = {
  set text(dir: directions.at(it.dir))
  // Markdown's left is the side on which the table starts. Figures line up on the right in every script.
  let start = starts.at(it.dir)
  let sides = (left: start, center: center, right: right)
  let cells(row, style: body => body) = row.cells.map(cell => {
    table.cell(breakable: row.may_break, style(in-locale(cell, words(cell))))
  })
  let header = cells(it.rows.first(), style: strong)
  table(
    columns: it.widths.map(width => width * 1pt),
    align: it.aligns.map(side => if side == none { start } else { sides.at(side) }),
    inset: (x: it.padding * 1pt, y: if it.dir == "rtl" { 7.5pt } else { 5.5pt }),
    stroke: (x: none, y: hairline),
    fill: (_, row) => if row == 0 { shade },
    ..if it.repeats_header { (table.header(..header),) } else { header },
    ..it.rows.slice(1).map(cells).flatten(),
  )
}

#let blocks(all) = for it in all {
  if it.kind == "paragraph" {
    in-locale(it, par(words(it)))
  } else if it.kind == "heading" {
    in-locale(it, heading(level: it.level, text(size: it.size * 1pt, words(it))))
  } else if it.kind == "code" {
    block(fill: shade, inset: 8pt, radius: 2pt, width: 100%, in-locale(it, align(left, par(words(it)))))
  } else if it.kind == "rule" {
    line(length: 100%, stroke: hairline)
  } else if it.kind == "table" {
    table-of(it)
  } else if it.kind == "endnotes" {
    block(for (note, lines) in it.notes {
      let entry = note-entry(note, for it in lines { in-locale(it, par(words(it))) })
      [#block(spacing: note-gap, entry)#label("note-" + note)]
    })
  } else if it.kind == "sources" {
    set align(page-start)
    blocks(it.blocks)
  } else if it.kind == "quote" {
    set align(start)
    let side = if it.dir == "rtl" { "right" } else { "left" }
    let bar = ((side): 2pt + luma(200))
    block(stroke: bar, inset: ((side): 12pt, y: 3pt), width: 100%, blocks(it.blocks))
  } else {
    set text(dir: directions.at(it.dir))
    // An item in the other direction stays beside its bullet.
    let items = it.items.map(item => align(starts.at(it.dir), [#blocks(item)]))
    if it.kind == "numbers" { enum(start: it.start, ..items) } else { list(..items) }
  }
}

#set document(title: report.name, date: none)
#set text(
  size: 10pt,
  font: fonts(report.locale),
  lang: report.locale.lang,
  region: report.locale.region,
  dir: directions.at(report.locale.dir),
  // Readers take that spacing for spaces, and a search then misses the text.
  cjk-latin-spacing: none,
)
#let page-number = context text(size: 8pt, fill: faint, dir: ltr, counter(page).display("1 / 1", both: true))
#set page(
  paper: "a4",
  margin: (x: (210mm - report.width * 1pt) / 2, y: 24mm),
  footer: align(center, page-number),
)
#set par(leading: 0.75em, spacing: 1.3em * line-scale)
#set list(indent: 4pt, body-indent: 7pt, spacing: 1em * line-scale, marker: ([•], [–]))
#set enum(indent: 2pt, body-indent: 6pt, spacing: 1em * line-scale)
#show heading: set block(above: 20pt * line-scale, below: 10pt * line-scale)
#show heading: set align(page-start)
#show title: set par(leading: 0.55em)
#show heading: set text(fill: accent)
#show footnote: set text(fill: accent)
#set super(typographic: false, size: 0.7em)
#set footnote.entry(separator: line(length: 30%, stroke: hairline), gap: note-gap, clearance: 14pt)
#show footnote.entry: it => note-entry(link(it.note.location(), (it.note.numbering)(0)), it.note.body)

#in-locale(report.title, title(text(size: report.title.size * 1pt, words(report.title))))
#block(above: 14pt, below: 16pt, width: 100%, stroke: (bottom: hairline), inset: (bottom: 10pt), {
  set text(fill: faint)
  set par(spacing: 0.9em * line-scale)
  set align(page-start)
  blocks(report.preamble)
})
#blocks(report.body)
#if report.appendix != () {
  pagebreak(weak: true)
  // A bookmark for each claim would bury those of the sections.
  show heading.where(level: 2): set heading(bookmarked: false)
  set align(page-start)
  blocks(report.appendix)
}
