"""Warns when loads are so far apart that the client may delete transcripts in between."""

from collections.abc import Iterable
from pathlib import Path

from sublens.definitions.settings import json_or_none, lookup

DEFAULT_CLEANUP_DAYS = 30
_WARNING_SHARE = 2 / 3


def retention_notes(homes: Iterable[str], days_since_load: float) -> list[str]:
    days = min(map(_cleanup_days, homes), default=None)
    if days is None or days_since_load < max(days * _WARNING_SHARE, 1):
        return []
    risk = "some may be gone for good" if days_since_load >= days else "load more often, or schedule the load"
    return [
        f"The last load was {days_since_load:.0f} days ago, and Claude Code deletes transcripts "
        f"after {days:g} (cleanupPeriodDays): {risk}."
    ]


def _cleanup_days(home: str) -> float:
    days = lookup(json_or_none(Path(home, "settings.json")), "cleanupPeriodDays")
    return days if isinstance(days, int | float) else DEFAULT_CLEANUP_DAYS
