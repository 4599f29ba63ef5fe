"""HTML: a fragment and its style sheet for embedding, or a page of its own."""

from __future__ import annotations

from html import escape

from glmkit.tables.formats import layout
from glmkit.tables.grid import Grid

# Font and colour come from the host page, so the table suits a dark notebook too.
# These classes keep Jupyter's MathJax from reading $...$ in a name as a formula.
NO_MATHS = "tex2jax_ignore mathjax_ignore"
CSS = """
.glmkit-table { width: fit-content; max-width: 100%; margin: 1.5em 0; line-height: 1.35; }
.glmkit-table .gk-title, .glmkit-table .gk-notes {
  width: 0; min-width: 100%; overflow-wrap: anywhere; text-align: left; }
.glmkit-table .gk-title { font-weight: 600; margin-bottom: .5em; }
.glmkit-table .gk-notes { font-size: .85em; margin-top: .6em; opacity: .8; }
.glmkit-table .gk-notes p { margin: .2em 0; }
.glmkit-table .gk-scroll { overflow-x: auto; }
.glmkit-table table {
  border-collapse: collapse; border: solid currentColor; border-width: 2px 0; margin: 0;
  min-width: 20em; table-layout: auto; font-size: inherit; color: inherit;
  font-variant-numeric: lining-nums tabular-nums; }
.glmkit-table table tbody tr:nth-child(n) { background: none; break-inside: avoid; }
.glmkit-table table :is(th, td) {
  padding: .28em .75em; border: 0; text-align: left; vertical-align: baseline;
  font-weight: 400; word-break: keep-all; }
.glmkit-table table :is(th, td):first-child { padding-left: .2em; }
.glmkit-table table :is(th, td):last-child { padding-right: .2em; }
.glmkit-table table thead th { font-weight: 600; vertical-align: bottom; padding-block: .4em; }
.glmkit-table table thead { border-bottom: 1px solid currentColor; }
.glmkit-table table .gk-rule { border-top: 1px solid currentColor; }
.glmkit-table table .gk-group { break-after: avoid; }
.glmkit-table table .gk-indent > :is(th, td):first-child { padding-left: 1.3em; }
.glmkit-table table .gk-long { min-width: 7.5em; overflow-wrap: anywhere; }
.glmkit-table table .gk-number { text-align: right; }
.glmkit-table table td.gk-number:not(.gk-words) { white-space: nowrap; }
.glmkit-table table [data-pad]::after { content: attr(data-pad); visibility: hidden; }
.glmkit-table table thead .gk-span { text-align: center; padding-bottom: 0; }
.glmkit-table .gk-span div { border-bottom: 1px solid currentColor; padding-bottom: .3em; }
@media (max-width: 32em) {
  .glmkit-table { font-size: .8em; }
  .glmkit-table table :is(th, td) { padding-inline: .35em; }
}
@media print { .glmkit-table .gk-scroll { overflow: visible; } }
"""

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; }}
body {{ font-family: system-ui, sans-serif; max-width: 80em; margin: auto; padding: 0 .8em; }}
body > .glmkit-table {{ margin-inline: auto; }}
{css}</style>
</head>
<body>
{body}
</body>
</html>
"""

_LONG = 20


def render(table: Grid) -> bytes:
    return _PAGE.format(
        title=escape(table.title or "Table"), css=CSS, body=fragment(table)
    ).encode()


def fragment(table: Grid) -> str:
    """The table as escaped HTML, for a page that includes `CSS`."""
    right = layout.numeric(table)
    lines = [f'<div class="glmkit-table {NO_MATHS}">']
    if table.title:
        lines.append(f'<div class="gk-title">{escape(table.title)}</div>')
    label = escape(table.title or "Table")
    lines += [f'<div class="gk-scroll"><table aria-label="{label}">', "<thead>"]
    if spans := layout.spans(table):
        lines.append(f"<tr>{''.join(map(_spanner, spans))}</tr>")
    headers = (
        f'<th scope="col"{_classes(number=numeric)}{_pad(header)}>{escape(header.text)}</th>'
        for header, numeric in zip(layout.headers(table), right, strict=True)
    )
    lines += [f"<tr>{''.join(headers)}</tr>", "</thead>", "<tbody>"]
    for row, cells, opens in zip(
        table.rows, layout.shown(table), layout.opens_group(table), strict=True
    ):
        content = "".join(_cell(cell, right[j], first=j == 0) for j, cell in enumerate(cells))
        lines.append(f"<tr{_classes(indent=row.indent, rule=row.rule, group=opens)}>{content}</tr>")
    lines += ["</tbody>", "</table></div>"]
    if table.notes:
        notes = "".join(f"<p>{escape(note)}</p>" for note in table.notes)
        lines.append(f'<div class="gk-notes">{notes}</div>')
    return "\n".join([*lines, "</div>"])


def _spanner(span: layout.Span) -> str:
    size = f'colspan="{span.stop - span.start}"'
    if not span.text:
        return f"<td {size}></td>"
    return f'<th {size} class="gk-span"><div>{escape(span.text)}</div></th>'


def _cell(cell: layout.Shown, numeric: bool, *, first: bool) -> str:
    if numeric:
        classes = _classes(number=True, words=cell.text[:1].isalpha())
        return f"<td{classes}{_pad(cell)}>{escape(layout.typeset(cell.text))}</td>"
    rest = f"{_classes(long=layout.width(cell.text) > _LONG)}>{escape(cell.text)}"
    return f'<th scope="row"{rest}</th>' if first else f"<td{rest}</td>"


def _pad(cell: layout.Shown) -> str:
    return f' data-pad="{escape(cell.pad)}"' if cell.pad else ""


def _classes(**wanted: bool) -> str:
    names = " ".join(f"gk-{name}" for name, on in wanted.items() if on)
    return f' class="{names}"' if names else ""
