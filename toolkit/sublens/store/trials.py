"""Stores the results of description trials. They are kept apart from usage."""

from datetime import datetime
from pathlib import Path

from sublens.store.connection import scratch_folder, writing
from sublens.store.tables import spill_rows
from sublens.transcripts.rows import Row


class TrialRun(Row):
    trial_run_id: str
    trial_id: str
    # Equal for runs that put the same question, so that an answer is paid for once.
    question_id: str
    agent_type: str
    ran_at: datetime
    description: str
    is_current: bool
    # The archived prompt that was replayed, so that forgetting it forgets this row too.
    prompt_id: str | None
    prompt_text: str | None
    should_trigger: bool
    outcome: str
    is_triggered: bool | None
    agents_called: list[str]
    error: str | None
    cost_usd: float | None
    model: str | None
    client_version: str | None


def save_trial_runs(db: Path, runs: list[TrialRun]) -> None:
    """Appends to an archive that exists. Nothing is derived from these rows, so nothing is rebuilt."""
    with writing(db) as connection:
        rows = spill_rows(scratch_folder(db) / "trial_runs.json", TrialRun, runs)
        connection.execute(f"insert into _facts.trial_runs by name from {rows}")
