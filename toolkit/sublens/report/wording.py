"""Sentences in which the names from transcripts are marked, so that each format can keep them inert."""

import re
from datetime import date

from sublens.text import printable

# No name holds it, since `printable` takes control characters out.
_MARK = "\x00"
UNKNOWN = "–"


def name(text: str | None) -> str:
    return f"{_MARK}{printable(text or '(unknown)')}{_MARK}"


def pieces(sentence: str) -> list[tuple[str, bool]]:
    """Each stretch of the sentence, and whether it is a name."""
    return [(printable(piece), place % 2 == 1) for place, piece in enumerate(sentence.split(_MARK)) if piece]


def plain(sentence: str) -> str:
    return "".join(piece for piece, _ in pieces(sentence))


def percent(share: float | None) -> str:
    """With a decimal where a whole number would hide the value, or pass for none or all."""
    if share is None:
        return UNKNOWN
    return f"{share:.1%}" if 0 < abs(share) < 0.0995 or 0.995 <= share < 1 else f"{share:.0%}"


def number(count: float | None) -> str:
    return UNKNOWN if count is None else f"{count:,.0f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def days(since: date, until: date) -> str:
    """'21 to 27 Dec 2026', with as much of the first date as differs."""
    if since == until:
        return day(since)
    shared = "" if since.year != until.year else r" \d+$" if since.month != until.month else r" .*"
    return f"{re.sub(shared, '', day(since))} to {day(until)}"
