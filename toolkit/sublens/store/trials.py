"""Stores the results of description trials. They are kept apart from usage."""

from datetime import datetime
from pathlib import Path

from sublens.transcripts.rows import Row


class TrialRun(Row):
    trial_run_id: str
    trial_id: str
    agent_type: str
    ran_at: datetime
    description: str
    # The archived prompt that was replayed, so that forgetting it forgets this row too.
    prompt_id: str | None
    prompt_text: str | None
    should_trigger: bool
    is_triggered: bool | None
    error: str | None
    cost_usd: float | None


def save_trial_runs(db: Path, runs: list[TrialRun]) -> None:
    from sublens.store.archive import updating

    with updating(db) as archive:
        archive.add_rows("trial_runs", runs)
