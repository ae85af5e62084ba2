"""Rewrites and upgrades in words, with each rewrite's two texts as a diff."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from html import escape
from typing import Any

from sublens.analysis.changes import CONFOUNDED, FELL, NO_CHANGE, NOT_MEASURABLE, ROSE
from sublens.analysis.rewrites import rewrites
from sublens.analysis.scope import Names, Scope
from sublens.display import Answer
from sublens.text import counted, printable

Row = Mapping[str, Any]

_REWRITES_SHOWN = 5
# Japanese has no spaces, so it is compared letter by letter.
_PIECES = re.compile(r"[^\W\u3000-\U0010ffff]+|.", re.DOTALL)
_DIFF_STYLE = (
    'class="tex2jax_ignore mathjax_ignore"'
    ' style="margin:.5em 0 1.2em;padding:.6em 1.1em;max-width:60em;line-height:1.6;background:#8a929b1a"'
)
_TEXT_MARKS = ("[-{}-]", "{{+{}+}}")
_HTML_MARKS = (
    '<del style="background:#d55e0040">{}</del>',
    '<ins style="background:#0072b240">{}</ins>',
)


@dataclass(frozen=True, repr=False)
class RewriteAnswer:
    """Each rewrite's verdict and diff. A notebook shows removed words struck out and new ones underlined."""

    rows: Sequence[Row]
    left_out: int

    def __repr__(self) -> str:
        parts = (f"{rewrite_heading(row)}\n{rewrite_sentence(row)}\n{_diff(row, as_html=False)}" for row in self.rows)
        return "\n\n".join([*parts, *self._footer()])

    def _repr_html_(self) -> str:
        parts = (
            Answer(f"{rewrite_heading(row)}\n{rewrite_sentence(row)}")._repr_html_()
            + f"<div {_DIFF_STYLE}>{_diff(row, as_html=True)}</div>"
            for row in self.rows
        )
        return "".join([*parts, *self._footer()])

    def _footer(self) -> list[str]:
        return [f"usage.rewrites() has {counted(self.left_out, 'earlier rewrite')} too."] if self.left_out > 0 else []


def rewrite_answer(scope: Scope, agent_type: Names | None = None) -> Answer | RewriteAnswer:
    """Did my rewrite work? The latest rewrites, each with its verdict, the rates, and its two texts as a diff.

    Name an agent to see only its own:

        usage.rewrite_answer("code-reviewer")
    """
    found = rewrites(scope, agent_type)
    if found.is_empty():
        return Answer("No rewrite is on record.\nOne appears once a new text is on offer where the old one was.")
    return RewriteAnswer(found.head(_REWRITES_SHOWN).to_dicts(), found.height - _REWRITES_SHOWN)


def rewrite_sentence(row: Row) -> str:
    """What a row of `rewrites` shows, on one line."""
    if row["verdict"] == NOT_MEASURABLE:
        return "Something named the agent at every prompt under one of the two texts, so the rates cannot be compared."
    others = " and ".join(row["differs_in"])
    parts = [f"The trigger rate {_movement(row)}."]
    if row["matched_change_low"] is None and others:
        parts.append(f"The {others} changed too, and too few prompts are like for like to tell the two apart.")
    elif others or (row["change_low"] is not None and _is_clear(row, "change") != _is_clear(row, "matched_change")):
        context = f"The two periods differ in {others}. " if others else ""
        parts.append(f"{context}Like for like, the change is {_points(row, 'matched_change')}.")
    if row["verdict"] == CONFOUNDED:
        parts.append("So the rewrite cannot be given the credit or the blame. A trial can settle it.")
    elif row["verdict"] == NO_CHANGE:
        parts.append(f"A change of {row['sought_change'] * 100:.0f} points would probably have shown by now.")
    elif row["verdict"] not in (ROSE, FELL):
        parts.append(_shortfall(row))
    return " ".join(parts)


def upgrade_sentence(row: Row) -> str:
    """What a row of `upgrade_shifts` shows, on one line."""
    return (
        f"When client {row['client_version_before']} gave way to {row['client_version_after']} on"
        f" {row['changed_at']:%Y-%m-%d}, the trigger rate of {row['agent_type']} {_movement(row)}."
        " Its description did not change."
    )


def rewrite_heading(row: Row) -> str:
    return printable(f"{row['agent_type']}, rewritten on {row['changed_at']:%Y-%m-%d}: {row['verdict']}")


def _movement(row: Row) -> str:
    before, after = (
        f"{row[f'rate_{side}']:.1%} ({row[f'chosen_{side}']:,} of {counted(row[f'prompts_{side}'], 'prompt')})"
        for side in ("before", "after")
    )
    return f"went from {before} to {after}, a change of {_points(row, 'change')}"


def _points(row: Row, column: str) -> str:
    if row[column] is None:
        return "unknown"
    change, low, high = (row[column + end] for end in ("", "_low", "_high"))
    interval = "one session gives no interval" if low is None else f"interval {low * 100:+.1f} to {high * 100:+.1f}"
    return f"{change * 100:+.1f} points ({interval})"


def _is_clear(row: Row, column: str) -> bool:
    low, high = row[f"{column}_low"], row[f"{column}_high"]
    return low is not None and not low <= 0 <= high


def _shortfall(row: Row) -> str:
    sought = f"a change of {row['sought_change'] * 100:.0f} points"
    if row["prompts_needed"] is None:
        return f"The old text had too few prompts for any number of new ones to show {sought}. A trial can."
    if row["prompts_needed"] == 0:
        return "It needs more sessions."
    return f"About {counted(row['prompts_needed'], 'more prompt')} under the new text would show {sought}."


def _diff(row: Row, *, as_html: bool) -> str:
    old, new = (_PIECES.findall(printable(row[f"description_{side}"])) for side in ("before", "after"))
    removed, added = _HTML_MARKS if as_html else _TEXT_MARKS

    def text(pieces: list[str]) -> str:
        return escape("".join(pieces)) if as_html else "".join(pieces)

    matcher = SequenceMatcher(str.isspace, old, new, autojunk=False)
    return "".join(
        text(old[start:end])
        if kind == "equal"
        else removed.format(text(old[start:end])) * (end > start)
        + added.format(text(new[since:until])) * (until > since)
        for kind, start, end, since, until in matcher.get_opcodes()
    )
