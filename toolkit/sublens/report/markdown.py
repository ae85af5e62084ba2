"""The report as Markdown, for a pull request or a chat."""

import re

from sublens.report import opening
from sublens.report.contents import Contents
from sublens.report.findings import Finding
from sublens.report.sections import Table, sections
from sublens.report.wording import pieces

_BARS = "▁▂▃▄▅▆▇█"
# Words that a forge would turn into a link or a notification, whatever is escaped in them.
_LIVE_WORD = re.compile(r"(\S*(?:@|://|www\.|#\d)\S*)")
_SYNTAX = re.compile(r"[\\`*\[\]<>~&]|\$(?!\d)|(?<![^\W_])_|_(?![^\W_])")


def to_markdown(contents: Contents, findings: list[Finding]) -> str:
    blocks = [f"# {opening.title(contents)}", _text(opening.subtitle(contents))]
    blocks += [f"> {_text(note)}" for note in opening.notes(contents)]
    if headlines := opening.headlines(contents):
        rows = [[h.label, f"**{h.value}**", f"{h.change} {h.previous}".strip(), _sparkline(h.trend)] for h in headlines]
        blocks += [_grid(["Measure", "Value", "Change", "Trend"], [False, True, False, False], rows)]
        blocks += [opening.basis(contents)]
    blocks += ["## Findings", opening.verdict(contents, findings)]
    blocks += [
        f"{place}. **{_text(finding.title)}.** {_text(finding.evidence)}\n\n   *Next:* {_text(finding.next_step)}"
        for place, finding in enumerate(findings, 1)
    ]
    for section in sections(contents):
        blocks += [f"## {section.title}", _text(" ".join(section.sentences)), *map(_table, section.tables)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _text(sentence: str) -> str:
    return "".join(_code(piece) if is_name else _escaped(piece) for piece, is_name in pieces(sentence))


def _escaped(text: str) -> str:
    parts = _LIVE_WORD.split(text)
    return "".join(_code(part) if place % 2 else _SYNTAX.sub(r"\\\g<0>", part) for place, part in enumerate(parts))


def _code(text: str) -> str:
    """Nothing in a code span is markup, as long as its fence is longer than any run of backticks in it."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, padding = "`" * (longest + 1), " " if longest else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _table(table: Table) -> str:
    rows = [[_text(cell).replace("|", r"\|") for cell in row] for row in table.rows]
    grid = _grid([column.heading for column in table.columns], [column.is_number for column in table.columns], rows)
    return f"**{table.caption}**\n\n{grid}" if table.caption else grid


def _grid(headings: list[str], are_numbers: list[bool], rows: list[list[str]]) -> str:
    rule = ["--:" if is_number else ":--" for is_number in are_numbers]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, rule, *rows))


def _sparkline(heights: list[float | None]) -> str:
    return "".join("·" if height is None else _BARS[round(height * (len(_BARS) - 1))] for height in heights)
