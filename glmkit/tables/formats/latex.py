"""A booktabs table, to be brought into a paper with \\input."""

import re
import unicodedata
from collections.abc import Sequence

from glmkit.tables.formats import layout
from glmkit.tables.grid import Grid

_FLOAT_LINES = 32  # A float cannot break, so a taller table becomes a longtable.
_CHARACTER_EM = 0.5
_GAP = 2
# The characters that fit across the standard article's text at each size.
_SIZES = {"": 69, r"\small": 74, r"\footnotesize": 80}
_TIGHT, _TIGHT_ROOM = r"\scriptsize\setlength{\tabcolsep}{3pt}", 115

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_MATHS = {
    **dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)),
    **{"∞": "infty", "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "√": "surd"},
}
_ESCAPES = str.maketrans(
    {
        **{sign: rf"\{sign}" for sign in "_%&$#{}"},
        **{sign: rf"$\{name}$" for sign, name in _MATHS.items()},
        # After a row's end or a rule, these would be read as its options.
        **{sign: f"{{{sign}}}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "<": "$<$",
        ">": "$>$",
        "−": "$-$",
    }
)
# pdfLaTeX has some characters only in the T1 encoding, and lacks a few even among the Latin ones.
_T1 = re.compile("[«»ÐÞðþĄąĐđĘęĮįŊŋŲų‚„‹›]")
_OTHER_ENGINE = re.compile(r"[ĦħĸĿŀŉŦŧſ]|[^\x00-\u017f‐‑‒–—―‘’‚“”„†‡•…‰‹›€™]")
_LIGATURE = re.compile(r"([-',])(?=\1)")


def render(table: Grid) -> bytes:
    body = layout.shown(table)
    natural = layout.widths(table, body, room=10_000, gap=_GAP)
    sizes = layout.widths(table, body, room=_SIZES[r"\small"], gap=_GAP)
    extent = sum(sizes) + _GAP * (len(sizes) - 1)
    font = next((font for font, room in _SIZES.items() if extent <= room), _TIGHT)
    columns = "".join(
        "r" if right else "l" if size == full else f"p{{{size * _CHARACTER_EM:g}em}}"
        for right, size, full in zip(layout.numeric(table), sizes, natural, strict=True)
    )
    wrapped = [size < full for size, full in zip(sizes, natural, strict=True)]
    height = sum(
        max(1 + (layout.width(cell.text) - 1) // n for cell, n in zip(cells, sizes, strict=True))
        for cells in body
    )
    long = height > _FLOAT_LINES
    head, rows = _head(table), _rows(table, body, wrapped, long=long)
    if long:
        package = ",longtable"
        lines = _longtable(table, columns, font, head, rows, (extent - len(sizes)) * _CHARACTER_EM)
    else:
        shrink = extent > _TIGHT_ROOM
        package = ",graphicx" * shrink
        lines = _float(table, columns, font, head, rows, shrink=shrink)
    source = "\n".join(filter(None, lines))
    needs = rf"% Needs \usepackage{{booktabs{package}}}."
    if _OTHER_ENGINE.search(source):
        needs += " Use XeLaTeX or LuaLaTeX, with a font that has every character."
    elif _T1.search(source):
        needs += r" With pdfLaTeX, also \usepackage[T1]{fontenc}."
    return f"{needs}\n{source}\n".encode()


def _float(
    table: Grid, columns: str, font: str, head: list[str], rows: list[str], *, shrink: bool
) -> list[str]:
    return [
        r"\begin{table}[htbp]",
        rf"\centering{font}",
        table.title and rf"\caption{{{_escape(table.title)}}}\smallskip",
        # The box gives the notes their width, and lets a wide table spill evenly on both sides.
        rf"\sbox0{{\begin{{tabular}}{{{columns}}}",
        *head,
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}" * shrink,
        r"\makebox[\linewidth]{\begin{minipage}{\wd0}",
        r"\usebox0\par\smallskip",
        *_notes(table, font),
        r"\end{minipage}}",
        r"\end{table}",
    ]


def _longtable(
    table: Grid, columns: str, font: str, head: list[str], rows: list[str], em: float
) -> list[str]:
    notes = [
        # A box of no width, so that the notes cannot stretch the last column.
        r"\addlinespace[2pt]",
        rf"\multicolumn{{{len(table.columns)}}}{{@{{}}l}}{{\rlap{{\parbox[t]{{{em:g}em}}{{%",
        *_notes(table, font),
        r"}}} \\",
    ]
    return [
        rf"\begingroup{font}",
        r"\setlength{\LTleft}{0pt plus 1fill minus 1fill}\setlength{\LTright}{\LTleft}",
        rf"\begin{{longtable}}{{{columns}}}",
        table.title and rf"\caption{{{_escape(table.title)}}} \\",
        *head,
        r"\endfirsthead",
        *head,
        r"\endhead",
        r"\bottomrule",
        r"\endfoot",
        r"\bottomrule",
        *(notes if table.notes else []),
        r"\endlastfoot",
        *rows,
        r"\end{longtable}",
        r"\endgroup",
    ]


def _head(table: Grid) -> list[str]:
    lines = [r"\toprule"]
    if spans := layout.spans(table):
        cells = [rf"\multicolumn{{{s.stop - s.start}}}{{c}}{{{_escape(s.text)}}}" for s in spans]
        rules = [rf"\cmidrule(lr){{{s.start + 1}-{s.stop}}}" for s in spans if s.text]
        lines += [_line(cells), " ".join(rules)]
    headers = [_escape(header.text) + _phantom(header) for header in layout.headers(table)]
    return [*lines, _line(headers), r"\midrule"]


def _phantom(cell: layout.Shown) -> str:
    return cell.pad and rf"\phantom{{{_escape(cell.pad)}}}"


def _rows(
    table: Grid, body: Sequence[Sequence[layout.Shown]], wrapped: Sequence[bool], *, long: bool
) -> list[str]:
    right, lines = layout.numeric(table), []
    for i, opens in enumerate(layout.opens_group(table)):
        row, cells = table.rows[i], []
        for j, cell in enumerate(body[i]):
            source = _escape(layout.typeset(cell.text) if right[j] else cell.text) + _phantom(cell)
            if row.indent and j == 0:
                source = rf"\quad {source}"
            if wrapped[j] and source:
                source = rf"\rightskip=0pt plus 1fil \hangindent=1em {source}"
            cells.append(source)
        if row.rule and i:
            lines.append(r"\midrule")
        lines.append(_line(cells) + "*" * (long and opens))
    return lines


def _notes(table: Grid, font: str) -> list[str]:
    size = r"\scriptsize" if font == _TIGHT else r"\footnotesize"
    return [rf"{size}\raggedright", *(rf"{_escape(note)}\par" for note in table.notes)]


def _line(cells: Sequence[str]) -> str:
    line = " & ".join(cells) + r" \\"
    return "{}" + line if line.lstrip().startswith("(") else line


def _escape(text: str) -> str:
    return _LIGATURE.sub(r"\1\\/", unicodedata.normalize("NFC", text).translate(_ESCAPES))
