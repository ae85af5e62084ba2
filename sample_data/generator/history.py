"""Writes a whole Claude Code folder."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from random import Random

from . import cast
from .cast import Project
from .schedule import Scheduler
from .simulation import Session
from .stories import tell_stories
from .truth import Tally, Truth


def write_history(
    out: Path,
    *,
    seed: int,
    weeks: int = 8,
    extra_agents: int = 0,
    japanese_share: float | None = None,
    result_bytes: int = 0,
    snapshot_bytes: int = 0,
) -> Truth:
    """Write a synthetic history to `out/projects` and `out/agents`, and return its true values.

    Different seeds give different ids, so several calls can fill one folder. Padding changes no count.

    Args:
        weeks: Whole weeks from Monday 2026-11-02. The stories keep their dates.
        extra_agents: More agents, listed in every session and sometimes chosen.
        japanese_share: The share of sessions in the Japanese project; a quarter by default.
        result_bytes: Code-like text added to each successful result of an ordinary tool.
        snapshot_bytes: Request snapshots added to each session.
    """
    if weeks < 1:
        raise ValueError(f"weeks must be at least 1, not {weeks}")
    rng, tally = Random(f"sample {seed}"), Tally()
    extras = cast.extra_cast(extra_agents)
    agents = [*cast.AGENTS, *extras]
    last_day = cast.FIRST_DAY + timedelta(weeks=weeks, days=-1)
    schedulers = [
        Scheduler(rng, project, sessions, extras)
        for project, sessions in _sessions_per_week(japanese_share).items()
        if sessions
    ]

    def files() -> Iterator[tuple[str, bytes]]:
        for agent in agents:
            if not agent.is_built_in:
                yield f"agents/{agent.file_stem or agent.name}.md", agent.definition(last_day).encode("utf-8")
        for week in range(weeks):
            for plan in [plan for scheduler in schedulers for plan in scheduler.week(week)]:
                for name, data in Session(rng, tally, plan, agents, result_bytes).play(snapshot_bytes).items():
                    yield f"projects/{plan.project.folder}/{name}", data

    sizes = []
    for name, data in files():
        path = out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        sizes.append(path.write_bytes(data))
    return Truth(seed, cast.FIRST_DAY, last_day, len(sizes), sum(sizes), tally.totals(), tell_stories(tally))


def _sessions_per_week(japanese_share: float | None) -> dict[Project, int]:
    usual = {project: project.sessions_per_week for project in cast.PROJECTS}
    if japanese_share is None:
        return usual
    if not 0 <= japanese_share <= 1:
        raise ValueError(f"japanese_share must be between 0 and 1, not {japanese_share}")
    japanese = round(sum(usual.values()) * japanese_share)
    english = sum(usual.values()) - japanese
    shop = round(english * usual[cast.SHOP] / (usual[cast.SHOP] + usual[cast.PIPELINE]))
    return {cast.SHOP: shop, cast.PIPELINE: english - shop, cast.INVENTORY: japanese}
