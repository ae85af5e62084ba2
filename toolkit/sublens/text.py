"""Keeps text from transcripts inert and short where it is shown."""

import re
from collections.abc import Iterable

# Control characters, and the bidirectional overrides that reorder what follows them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with nothing in it that a terminal would obey."""
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def printable_json(text: str) -> str:
    """JSON leaves some control characters raw; as escapes they keep their value and lose their effect."""
    return text if text.isprintable() else "".join(c if printable(c) == c else f"\\u{ord(c):04x}" for c in text)


def counted(count: int, noun: str) -> str:
    """'1 run', '2,000 runs'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists a few when none is near."""
    from difflib import get_close_matches

    by_lower = {candidate.lower(): candidate for candidate in sorted(known)}
    containing = [lower for lower in by_lower if name.lower() in lower]
    if nearest := get_close_matches(name.lower(), by_lower, n=1) or containing:
        return f"Did you mean {by_lower[nearest[0]]!r}?"
    shown = ", ".join(list(by_lower.values())[:12])
    return f"Known: {shown}{', ...' if len(by_lower) > 12 else '.'}" if shown else "There are none yet."
