"""The top of the page: what the report covers, and its headline numbers."""

from collections.abc import Callable
from dataclasses import dataclass

from sublens.analysis.phrases import listed
from sublens.display import usd
from sublens.report.contents import Contents
from sublens.report.findings import Finding
from sublens.report.wording import day, days, name, number, percent
from sublens.text import counted

_COST_GAPS = ["runs without a transcript", "unpriced turns", "unfinalised turns"]
_LABELS: dict[str, tuple[str, Callable[[float | None], str]]] = {
    "cost_usd": ("Cost", usd),
    "subagent_cost_usd": ("Cost of subagents", usd),
    "prompts": ("Prompts", number),
    "delegations": ("Delegations", number),
    "delegating_share": ("Prompts that delegated", percent),
    "failure_rate": ("Runs that failed", percent),
}


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    change: str
    previous: str
    # Each week's value against the largest; None for a week without one.
    trend: list[float | None]


def title(contents: Contents) -> str:
    period = contents.period
    return f"Subagent report: {period.week or days(period.since, period.until)}"


def subtitle(contents: Contents) -> str:
    period = contents.period
    parts = [days(period.since, period.until), contents.timezone]
    if period.is_partial:
        parts.append(f"partial {'week' if period.week else 'period'}")
    parts += [
        f"{key.partition('_')[0]} {listed([name(value) for value in values])}"
        for key, values in contents.filters.items()
    ]
    return " · ".join(parts)


def notes(contents: Contents) -> list[str]:
    """What a reader must know before trusting the numbers."""
    period = contents.period
    found = []
    if contents.is_sample:
        found.append("This is the synthetic sample, not your own data.")
    if period.is_fallback:
        found.append("The last complete week has no activity, so this is the latest week with data.")
    if period.is_partial:
        found.append("The period is not over. It is compared with as many whole days of the one before.")
    if (members := contents.tables.get("members")) is not None:
        for coverage, words in (("missing", "Missing, with no data for this period"), ("partial", "Covered in part")):
            if absent := members.filter(coverage=coverage)["member"].to_list():
                found.append(f"{words}: {listed([name(member) for member in absent])}.")
    elif contents.coverage not in ([], ["full"]):
        found.append(f"The data covers {'only part' if 'partial' in contents.coverage else 'none'} of the period.")
    return found


def headlines(contents: Contents) -> list[Headline]:
    """A period that no data covers has no numbers, rather than zeros."""
    if contents.is_empty and "full" not in contents.coverage:
        return []
    found = []
    for key, (label, show) in _LABELS.items():
        weekly = contents.tables["trend"][key].to_list()
        top = max(filter(None, weekly), default=1)
        change = previous = ""
        if comparison := contents.comparison:
            now, before = comparison.current[key], comparison.previous[key]
            change = _change(now, before, is_share=show is percent)
            if before is not None:
                previous = f"from {show(before)}" + (f" to {show(now)}" if _is_subset(contents) else "")
        trend = [None if value is None else value / top for value in weekly]
        found.append(Headline(label, show(contents.headline[key]), change, previous, trend))
    return found


def basis(contents: Contents) -> str:
    """Says what the changes and trends rest on."""
    earlier, weeks = days(*contents.period.previous), contents.tables["trend"]["week"]
    trend = f"Trends show the weeks from {day(weeks[0])} to the period's end, as far as there is data."
    if contents.tables["gaps"]["gap"].is_in(_COST_GAPS).any():
        trend += " Costs are lower bounds; see the gaps in the data."
    if not contents.comparison:
        return f"There is no comparison, as no data covers both this period and {earlier} in full. {trend}"
    if _is_subset(contents):
        trend += (
            f" Changes and trends count the {contents.comparison.members:,} of "
            f"{counted(len(contents.coverage), 'member')} whose data covers both periods."
        )
    return f"Changes are against {earlier}. {trend}"


def verdict(contents: Contents, findings: list[Finding]) -> str:
    """The sentence for a period with no news; empty if there is some."""
    unit = "week" if contents.period.week else "period"
    if contents.is_empty:
        return f"No activity is recorded for this {unit}."
    if any(finding.is_new for finding in findings):
        return ""
    standing = " What follows was already so." if findings else ""
    if not contents.comparison:
        return f"Nothing new stands out in this {unit}.{standing}"
    return f"A quiet {unit}: no clear change in cost, failures, models or trigger rates.{standing}"


def _is_subset(contents: Contents) -> bool:
    return contents.comparison is not None and contents.comparison.members < len(contents.coverage)


def _change(now: float | None, before: float | None, *, is_share: bool) -> str:
    if now is None or before is None:
        return ""
    if abs(now - before) < 1e-9:
        return "no change"
    arrow = "▲" if now > before else "▼"
    if is_share:
        return f"{arrow} {abs(now - before) * 100:.1f} points"
    return f"{arrow} {percent(abs(now - before) / before)}" if before else arrow
