"""Days, weeks and time zones as people give them."""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

from sublens.errors import SublensError
from sublens.text import did_you_mean

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
Day = str | date


def zone(name: str | None) -> ZoneInfo:
    """The named zone, or this machine's."""
    if name is None:
        from tzlocal import get_localzone_name

        try:
            return ZoneInfo(get_localzone_name() or "UTC")
        except (KeyError, ValueError) as error:
            raise SublensError(
                f"This machine's time zone is unclear ({error}). Set timezone in the settings."
            ) from None
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        from difflib import get_close_matches

        known = available_timezones()
        for spelling in known:
            if spelling.lower() == name.strip().lower():
                return ZoneInfo(spelling)
        cities = {spelling.rpartition("/")[2]: spelling for spelling in known}
        near = get_close_matches(name.rpartition("/")[2].title(), cities, n=1)
        hint = f"Did you mean {cities[near[0]]!r}?" if near else "Give a name such as Asia/Tokyo or UTC."
        raise SublensError(f"Unknown time zone {name!r}. {hint}") from None


def weekday(name: str) -> int:
    """0 for Monday."""
    for number, day in enumerate(WEEKDAYS):
        if len(name.strip()) >= 3 and day.startswith(name.strip().lower()):
            return number
    raise SublensError(f"Unknown first day of the week {name!r}. {did_you_mean(name, WEEKDAYS)}")


def parse_day(day: Day, timezone: ZoneInfo) -> date:
    """Takes a date with the year first in any common spelling, `today`, `yesterday`, or `30d` for days ago."""
    if isinstance(day, datetime):
        return (day.astimezone(timezone) if day.tzinfo else day).date()
    if isinstance(day, date):
        return day
    text = unicodedata.normalize("NFKC", str(day)).strip().lower()
    if ago := re.fullmatch(r"(\d{1,4})d", {"today": "0d", "yesterday": "1d"}.get(text, text)):
        return datetime.now(timezone).date() - timedelta(days=int(ago[1]))
    parts = re.fullmatch(r"([12]\d{3})[-/.年](\d\d?)[-/.月](\d\d?)日?|([12]\d{3})(\d\d)(\d\d)", text)
    if parts is None:
        raise SublensError(f"{day!r} is not a date that sublens reads. Put the year first, as in 2026-12-21.")
    try:
        return date(*(int(part) for part in parts.groups() if part))
    except ValueError as error:
        raise SublensError(f"{day!r} is not a date: {error}.") from None


def day_start(day: date, timezone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), timezone).astimezone(UTC)
